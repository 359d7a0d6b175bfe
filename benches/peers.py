"""The peers' side of the benchmarks. Each function takes its arguments as JSON on standard input."""

import gzip
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import zstandard
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM


def fastest(work: Callable[[], Any], turns: int = 5) -> tuple[float, Any]:
    times = []
    for _ in range(turns):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def one_sample(folder: str, samples: Any) -> float:
    """The published pipeline, trained on every tenth row, and called for each sample."""
    runs = {path: np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(10))[::10] for path in Path(folder).iterdir()}
    labels = [path.stem.rsplit("_", 1)[0] for path, rows in runs.items() for _ in rows]
    scaler = StandardScaler()
    points = scaler.fit_transform(np.concatenate(list(runs.values())))
    novelty, voters = OneClassSVM(nu=0.01, gamma=0.45).fit(points), KNeighborsClassifier(10).fit(points, labels)

    def name(sample: Any) -> Any:
        point = scaler.transform([sample])
        return voters.predict(point) if novelty.predict(point)[0] > 0 else None

    return fastest(lambda: [name(sample) for sample in samples])[0] / len(samples)


def neighbours(groups: Any, queries: Any, count: int) -> list[Any]:
    """Searches each group. The answer is the least of their distances to the last neighbour."""
    queries, groups = np.float32(queries), [np.array(group, np.float32) for group in groups]
    trees, indexes = [KDTree(group) for group in groups], [faiss.IndexFlatL2(group.shape[1]) for group in groups]
    for index, group in zip(indexes, groups):
        index.add(group)
    by_tree, distances = fastest(lambda: [tree.query(queries, [count])[0][:, 0] for tree in trees])
    by_faiss, squares = fastest(lambda: [index.search(queries, count)[0][:, -1] for index in indexes])
    return [["SciPy's k-d tree", by_tree, np.min(distances, 0)], ["faiss", by_faiss, np.sqrt(np.min(squares, 0))]]


def evolution(points: Any, labels: Any) -> tuple[float, float]:
    """The same search, with a whole generation in each array operation."""
    points, labels, chance = np.float32(points), np.array(labels), np.random.default_rng(1)
    own = [np.ascontiguousarray(points[labels == label].T) for label in range(6)]
    ranges = np.array([2 * np.pi, np.pi], np.float32)

    def fitness(genomes: Any) -> Any:
        theta, phi = genomes.T
        directions = np.stack([np.sin(phi) * np.cos(theta), np.sin(phi) * np.sin(theta), np.cos(phi)], -1).reshape(-1, 3)
        right = np.zeros(len(genomes), np.int64)
        for label, columns in enumerate(own):
            along = (directions @ columns).reshape(6, len(genomes), -1)
            np.abs(along, out=along)
            right += np.count_nonzero(along[label] == along.max(0), axis=1)
        return right

    def evolve() -> float:
        genomes = chance.random((100, 6, 2), np.float32) * ranges
        x, y, z = np.stack([columns[:, chance.integers(columns.shape[1], size=10)] for columns in own], -1)
        genomes[:10] = np.stack([np.arctan2(y, x) % ranges[0], np.arctan2(np.hypot(x, y), z)], -1)
        for _ in range(500):
            genomes = genomes[np.argsort(-fitness(genomes), kind="stable")]
            pairs = genomes[chance.integers(100, size=(2, 49, 5)).min(-1)]
            swapped = (chance.random((49, 1, 1)) < 0.6) & (chance.random((49, 6, 2)) < 0.5)
            children = np.where(swapped, pairs[::-1], pairs).reshape(98, 6, 2)
            moves = (chance.random(children.shape) < 0.08) * chance.uniform(-0.1, 0.1, children.shape)
            genomes[2:] = (children + moves * ranges) % ranges
        return float(fitness(genomes).max() / len(labels))

    return fastest(evolve, 3)


def sizes(batches: Any) -> dict[str, int]:
    """Of batches whose rows are a time and the counts, with no names and no envelope."""
    texts = [json.dumps(batch, separators=(",", ":")).encode() for batch in batches]
    tables = ["\n".join(",".join(map(str, row)) for row in batch).encode() for batch in batches]
    return {
        "JSON": sum(map(len, texts)),
        "gzip of JSON": sum(len(gzip.compress(text)) for text in texts),
        "zstd -19 of CSV": sum(len(zstandard.compress(table, 19)) for table in tables),
    }


if __name__ == "__main__":
    questions: list[Callable[..., Any]] = [one_sample, neighbours, evolution, sizes]
    question = next(ask for ask in questions if ask.__name__ == sys.argv[1])
    json.dump(question(*json.load(sys.stdin)), sys.stdout, default=np.ndarray.tolist)
