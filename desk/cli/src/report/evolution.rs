//! Evolved lines among their training points, and how their fitness grew.

use maud::{Markup, html};
use spillwatch_classify::{Choice, Lines};
use spillwatch_detect::Method;
use spillwatch_drawing::words::percent;
use spillwatch_fit::Examples;
use spillwatch_fit::lines::Generation;
use spillwatch_learn::evaluate::Evaluation;

/// Half the side of a drawing, in its own units.
const HALF: f32 = 500.0;
const MOST_DOTS: usize = 1500;

/// Empty for any other method. It is of the model of all the runs.
pub fn section(title: &str, evaluation: &Evaluation) -> Markup {
    let (Method::Published(method), Some(evolution)) =
        (&evaluation.model.parts().method, &evaluation.evolution)
    else {
        return html! {};
    };
    let Choice::Lines(lines) = &method.classifier.choice else { return html! {} };
    let dots = evolution.examples.thinned(MOST_DOTS);
    html! {
        section {
            h2 { (title) }
            p.legend { @for (class, name) in evaluation.model.substances().enumerate() { span.key.line style=(colour(class, lines)) { (name) } } }
            .views { (view(lines, &dots, [0, 1])) (view(lines, &dots, [0, 2])) (fitness(&evolution.history)) }
        }
    }
}

fn colour(class: usize, lines: &Lines) -> String {
    format!("--mark:hsl({} 75% {}%)", 360 * class / lines.lines.len(), [34, 54][class % 2])
}

/// Both axes have one scale, so angles are true.
fn view(lines: &Lines, dots: &Examples, axes: [usize; 2]) -> Markup {
    let reach = dots
        .points
        .rows()
        .flat_map(|point| axes.map(|axis| point[axis].abs()))
        .fold(f32::MIN_POSITIVE, f32::max);
    let scale = 0.95 * HALF / reach;
    let place = |point: &[f32], scale: f32| {
        format!("{:.0} {:.0}", scale * point[axes[0]], -scale * point[axes[1]])
    };
    html! {
        figure {
            svg viewBox=(format!("{0} {0} {1} {1}", -HALF, 2.0 * HALF)) role="img" aria-label="The lines among the training points" {
                @for (class, line) in lines.lines.iter().enumerate() {
                    @let own = dots.iter().filter(|(_, label)| usize::from(*label) == class);
                    g style=(colour(class, lines)) {
                        path.dots d=(String::from_iter(own.map(|(point, _)| format!("M{}h0", place(point, scale))))) {}
                        path.ray d=(format!("M{}L{}", place(&line.direction(), -1e3 * HALF), place(&line.direction(), 1e3 * HALF))) {}
                    }
                }
                circle r=(format!("{:.1}", (scale * lines.radius).min(2.0 * HALF))) fill="white" stroke="black" stroke-width="3" {}
            }
            figcaption { "Components " (axes[0] + 1) " and " (axes[1] + 1) ". The circle is the background's sphere." }
        }
    }
}

fn fitness(history: &[Generation]) -> Markup {
    let (side, generations) = (2.0 * HALF, history.len().saturating_sub(1).max(1));
    let curve = |part: fn(&Generation) -> f32| {
        let point = |(number, it): (usize, &Generation)| {
            format!(
                "{:.0} {:.0} ",
                side * number as f32 / generations as f32,
                side * (1.0 - part(it))
            )
        };
        format!("M{}", String::from_iter(history.iter().enumerate().map(point)))
    };
    html! {
        figure {
            svg viewBox=(format!("0 0 {side} {side}")) role="img" aria-label="Fitness by generation" {
                @for share in [0.25, 0.5, 0.75] {
                    path.grid d=(format!("M0 {}H{side}", side * (1.0 - share))) {}
                    text x=(side - 10.0) y=(side * (1.0 - share) + 40.0) text-anchor="end" { (percent(share.into())) }
                }
                path.curve.baseline d=(curve(|it| it.mean)) {}
                path.curve.reading d=(curve(|it| it.best)) {}
            }
            figcaption {
                "Training accuracy over " (generations) " generations: " span.key.line.reading { "best" } " " span.key.line.baseline { "mean" }
                @if let Some(last) = history.last() { ". It ends at " (percent(last.best.into())) "." }
            }
        }
    }
}
