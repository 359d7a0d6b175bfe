//! The real station, and a client of its pages.

use serde_json::Value;
use ureq::Agent;
use ureq::http::{Request, Response};

use super::{Bench, Running, try_for_a_while};

pub struct Station {
    pub url: String,
    pub process: Running,
    agent: Agent,
}

/// It takes no status for an error, follows no redirect, and uses no proxy.
pub fn http() -> Agent {
    Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build().into()
}

impl Station {
    pub fn start(bench: &Bench, config: &str) -> Self {
        Self::within(bench, &format!("station --config {config}"))
    }

    /// Of any command that runs one. Its log goes to `station.log`.
    pub fn within(bench: &Bench, arguments: &str) -> Self {
        bench.append("station.log", "");
        let before = bench.read("station.log").len();
        let mut process = bench.spawn(&mut bench.desk(arguments), "station.log");
        let url = try_for_a_while(|| {
            let log = bench.read("station.log").split_off(before);
            assert!(process.0.try_wait().unwrap().is_none(), "{log}");
            Some(log.split_once("The station is at ")?.1.split_once("/\n")?.0.to_owned())
        });
        Self { url: url.unwrap(), process, agent: http() }
    }

    /// Also waits until it has subscribed.
    pub fn listening(bench: &Bench, config: &str) -> Self {
        let station = Self::start(bench, config);
        station.wait_for("/api/status", |status| {
            !status["troubles"].to_string().contains("connection to the")
        });
        station
    }

    pub fn ask(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response<String> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let answer = self.agent.run(request.body(body).unwrap()).unwrap();
        answer.map(|body| body.into_with_config().limit(1 << 30).read_to_string().unwrap())
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        let answer = self.ask("GET", path, &[], "");
        assert_eq!(answer.status(), 200, "{path}: {}", answer.body());
        answer.into_body()
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let answer =
            self.ask("POST", path, &[("content-type", "application/json")], &body.to_string());
        assert_eq!(answer.status(), 200, "{path}: {}", answer.body());
        serde_json::from_str(answer.body()).unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let look = || serde_json::from_str(self.ask("GET", path, &[], "").body()).ok();
        try_for_a_while(|| look().filter(&holds))
            .unwrap_or_else(|| panic!("{path} stayed at {:#?}", look()))
    }
}
