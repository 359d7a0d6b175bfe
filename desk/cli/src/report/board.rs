//! The pages that set figures side by side: of several methods, and of a paper's experiment.

use maud::{Markup, html};
use spillwatch_drawing::words::count;
use spillwatch_learn::protocol::Experiment;

use super::{evolution, findings, page};
use crate::evaluate::board::Board;
use crate::evaluate::experiment::cells;

pub fn board(board: &Board) -> Markup {
    let first = board.first();
    let subtitle = format!(
        "{} on {}. {}",
        count(board.entries.len(), "method"),
        count(first.held_out.len(), "run"),
        findings::holding_out(first)
    );
    let body = html! {
        (warnings("Warnings", &board.warnings, first.simulated))
        section {
            .scroll { table.figures {
                thead { tr { th { "method" } @for (heading, meaning) in Board::legend() { th.number title=(meaning) { (heading) } } } }
                @for entry in &board.entries { tr {
                    th scope="row" { (entry.method) }
                    @for (mean, deviation) in entry.figures() { td.number { (mean) small { (deviation) } } }
                    @for total in entry.totals() { td.number { (total) } }
                } }
            } }
            p.quiet { "In percent, as the mean of the folds and its standard deviation. " (findings::setting(first)) }
            ul.quiet { @for (heading, meaning) in Board::legend() { li { b { (heading) } ": " (meaning) } } }
        }
        @for entry in &board.entries { (evolution::section(&format!("Evolved {}", entry.method), &entry.evaluation)) }
        section {
            h2 { "Settings" }
            ul { @for entry in board.entries.iter().filter(|it| !it.evaluation.settings.is_empty()) {
                li { b { (entry.method) } ": " (entry.evaluation.settings.join("; ")) }
            } }
        }
    };
    page("Methods compared", &subtitle, first.simulated, body)
}

pub fn experiment(paper: &str, experiment: &Experiment, simulated: bool) -> Markup {
    let body = html! {
        (warnings("Where these runs differ from the paper's", &experiment.departures, simulated))
        @for table in &experiment.tables { section {
            h2 { (table.title) }
            .scroll { table.figures {
                thead { tr { td {} @for column in &table.columns { th.number { (column) } } } }
                @for row in &table.rows { tr {
                    th scope="row" { (row.name) }
                    @for (measured, published) in cells(row) { td.number { (measured) small { (published.unwrap_or_default()) } } }
                } }
            } }
        } }
        p.quiet { "Under each figure is the paper's own." }
    };
    page(&format!("The experiment of {paper}"), &experiment.setup.join(" "), simulated, body)
}

fn warnings(title: &str, warnings: &[String], simulated: bool) -> Markup {
    html! {
        @if simulated { p.warning { (findings::SIMULATED) } }
        @if !warnings.is_empty() { section.warning { h2 { (title) } ul { @for warning in warnings { li { (warning) } } } } }
    }
}
