//! How a site is doing, in the same words on the fleet's page and on its own.

use maud::{Markup, html};
use spillwatch_drawing::words::{NONE, number};

use crate::incident::cause;
use crate::site::{Site, Standing};
use crate::web::answer::View;
use crate::web::api::SiteState;

pub const FIGURES: [&str; 5] = ["Last contact", "Battery", "Signal", "Backlog", "Probes"];

/// The gravest first.
const TAGS: [(&str, &str, &str); 7] = [
    (cause::SPILL, "red", "spill"),
    (cause::LIMIT, "red", "past a limit"),
    (cause::SILENT, "amber", "silent"),
    (cause::NEVER_HEARD, "amber", "never heard"),
    (cause::BATTERY, "amber", "battery low"),
    (cause::PROBE_FAULT, "amber", "probe fault"),
    (cause::GATEWAY_FAULT, "amber", "in trouble"),
];

impl SiteState {
    /// Lower is worse.
    pub(super) fn rank(&self) -> usize {
        let is_unwell = self.site.trouble().is_some() || !self.site.warnings.is_empty();
        match TAGS.iter().position(|(cause, ..)| self.has(cause)) {
            _ if self.site.standing == Standing::Retired => TAGS.len() + 2,
            Some(rank) => rank,
            None => TAGS.len() + usize::from(!is_unwell),
        }
    }

    pub(super) fn tags(&self, view: &View) -> Markup {
        let site = &self.site;
        let remarks = [
            (site.not_storing, "amber", "not storing"),
            (!site.warnings.is_empty(), "amber", "warning"),
            (site.maintenance, "grey", "maintenance"),
            (site.is_muted(view.now), "grey", "muted"),
            (site.standing == Standing::Retired, "grey", "retired"),
        ];
        let open = TAGS.map(|(cause, colour, text)| (self.has(cause), colour, text));
        html! {
            @for (_, colour, text) in open.into_iter().chain(remarks).filter(|tag| tag.0) { " " span.tag.(colour) { (text) } }
        }
    }
}

/// In the order of [`FIGURES`].
pub fn figures(view: &View, site: &Site) -> [Markup; 5] {
    let or_none =
        |figure: Option<Markup>| figure.unwrap_or_else(|| html! { span.quiet { (NONE) } });
    let signals = [(site.lorawan_dbm, "LoRaWAN"), (site.cellular_dbm.map(f32::from), "cellular")];
    let signals =
        Vec::from_iter(signals.iter().filter_map(|(dbm, link)| Some((dbm.as_ref()?, link))));
    [
        site.last_contact.zip(site.last_link).map(|(time, link)| html! { (view.ago(time)) " " small { (link.name()) } }),
        site.battery_percent.map(|percent| html! {
            meter min="0" max="100" low="25" high="26" optimum="100" value=(percent) {} " " (percent) "%"
            @if let Some(days) = site.battery_days { " " small { (number(days.into(), 2)) " days" } }
        }),
        (!signals.is_empty()).then(|| html! {
            @for (dbm, link) in &signals { span.signal { (dbm.round()) " dBm " small { (link) } } " " }
        }),
        site.backlog.map(|count| html! { (count) @if count > 0 { " " small { "reported" } } }),
        site.reported.map(|_| html! {
            span.flaw[site.nodes_in_trouble > 0] { (site.nodes.saturating_sub(site.nodes_in_trouble)) " of " (site.nodes) }
            " " small { "working" }
        }),
    ]
    .map(or_none)
}
