"""Answers one question on standard input with scikit-learn or SciPy. `peers.rs` asks them."""

import json
import sys
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu
from sklearn import metrics
from sklearn.covariance import EllipticEnvelope
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor, NearestNeighbors
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

CONTAMINATION = 0.05


def novelty(known: Any, _labels: Any, fresh: Any) -> dict[str, Any]:
    """Scores that are higher for a stranger point, and the limit of each."""
    svm = OneClassSVM(nu=0.01, gamma=0.45).fit(known)
    lof = LocalOutlierFactor(20, novelty=True, contamination=CONTAMINATION).fit(known)
    envelope = EllipticEnvelope(contamination=CONTAMINATION, random_state=1).fit(known)
    forest = IsolationForest(n_estimators=1000, contamination=CONTAMINATION, random_state=1).fit(known)
    nearest = NearestNeighbors(n_neighbors=5).fit(known)
    own_distances = nearest.kneighbors()[0][:, -1]
    return {
        "svm": [-svm.decision_function(fresh), 0.0],
        "lof": [-lof.score_samples(fresh), -lof.offset_],
        "envelope": [-envelope.score_samples(fresh), -envelope.offset_],
        "forest": [-forest.score_samples(fresh), -forest.offset_],
        "distance": [nearest.kneighbors(fresh)[0][:, -1], np.quantile(own_distances, 1 - CONTAMINATION)],
    }


def choices(known: Any, labels: Any, fresh: Any) -> dict[str, Any]:
    models = {
        "knn": KNeighborsClassifier(10),
        "weighted knn": KNeighborsClassifier(10, weights="distance"),
        "svm": SVC(C=1.0, gamma=0.5),
        "tree": DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=1),
    }
    return {name: model.fit(known, labels).predict(fresh) for name, model in models.items()}


def projections(known: Any, labels: Any, _fresh: Any) -> dict[str, Any]:
    return {
        "pca": PCA(3).fit(known).components_,
        "lda": LinearDiscriminantAnalysis(n_components=3).fit(known, labels).scalings_.T[:3],
    }


def figures(truths: Any, answers: Any, samples: Any) -> list[float]:
    return [
        metrics.balanced_accuracy_score(truths, answers),
        metrics.f1_score(truths, answers, average="macro"),
        metrics.matthews_corrcoef(truths, answers),
        mannwhitneyu(*samples, method="asymptotic").pvalue,
    ]


if __name__ == "__main__":
    question = {ask.__name__: ask for ask in (novelty, choices, projections, figures)}[sys.argv[1]]
    answer = question(*map(np.array, json.load(sys.stdin)))
    json.dump(answer, sys.stdout, default=np.ndarray.tolist)
