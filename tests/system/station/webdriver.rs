//! Debian's Chromium, driven through ChromeDriver.

use serde_json::{Value, json};

use super::free_port;
use crate::support::*;

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    session: String,
    _driver: Running,
}

fn call(url: &str, body: &Value) -> Result<Value, String> {
    let mut answer = http().post(url).send(body.to_string()).map_err(|error| error.to_string())?;
    let mut value: Value =
        serde_json::from_str(&answer.body_mut().read_to_string().unwrap()).unwrap();
    if answer.status() == 200 {
        Ok(value["value"].take())
    } else {
        Err(value["value"]["message"].to_string())
    }
}

impl Browser {
    /// Downloads go to the bench's folder `downloads`.
    pub fn start(bench: &Bench) -> Self {
        let port = free_port();
        let driver = bench.spawn(
            &mut bench.command("chromedriver", &format!("--port={port}")),
            "chromedriver.log",
        );
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1200,900",
            // No name but loopback's resolves, so whatever a page wanted from the internet would fail.
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        args.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({ "args": args, "prefs": { "download.default_directory": bench.path("downloads") } });
        let wanted =
            json!({ "goog:chromeOptions": options, "goog:loggingPrefs": { "browser": "ALL" } });
        let (url, body) = (
            format!("http://127.0.0.1:{port}/session"),
            json!({ "capabilities": { "alwaysMatch": wanted } }),
        );
        try_for_a_while(|| std::net::TcpStream::connect(("127.0.0.1", port)).ok()).unwrap();
        let session =
            format!("{url}/{}", call(&url, &body).unwrap()["sessionId"].as_str().unwrap());
        Self { session, _driver: driver }
    }

    #[track_caller]
    pub fn ask(&self, path: &str, body: Value) -> Value {
        call(&format!("{}/{path}", self.session), &body).unwrap()
    }

    pub fn open(&self, url: &str) {
        self.ask("url", json!({ "url": url }));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.ask("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Waits until the first match of `selector` shows `text`.
    #[track_caller]
    pub fn see(&self, selector: &str, text: &str) {
        let script = "const it = document.querySelector(arguments[0]); return it?.checkVisibility() && it.innerText";
        let shown = || {
            call(
                &format!("{}/execute/sync", self.session),
                &json!({ "script": script, "args": [selector] }),
            )
        };
        let seen = try_for_a_while(|| {
            shown().ok().filter(|it| it.as_str().is_some_and(|it| it.contains(text)))
        });
        assert!(seen.is_some(), "{selector} does not show {text:?}, but {:?}", shown());
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.with(selector, |element| (format!("element/{element}/click"), json!({})));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        self.with(selector, |element| {
            (format!("element/{element}/value"), json!({ "text": text }))
        });
    }

    /// From the middle of an element, so many pixels to the right.
    #[track_caller]
    pub fn drag(&self, selector: &str, pixels: i32) {
        self.with(selector, |element| {
            let actions = json!([
                { "type": "pointerMove", "origin": { ELEMENT: element }, "x": 0, "y": 0 },
                { "type": "pointerDown", "button": 0 },
                { "type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0, "duration": 100 },
                { "type": "pointerUp", "button": 0 },
            ]);
            ("actions".into(), json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }))
        });
    }

    pub fn become_a_phone(&self) {
        let params = json!({ "width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": true });
        self.ask(
            "goog/cdp/execute",
            json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params }),
        );
    }

    /// Failed requests, script errors and broken security rules, since this was last asked.
    pub fn complaints(&self) -> Value {
        self.ask("se/log", json!({ "type": "browser" }))
    }

    /// A live page can replace the element between finding and using it.
    #[track_caller]
    fn with(&self, selector: &str, command: impl Fn(&str) -> (String, Value)) {
        let attempt = || {
            let found = call(
                &format!("{}/element", self.session),
                &json!({ "using": "css selector", "value": selector }),
            )?;
            let (path, body) = command(found[ELEMENT].as_str().unwrap());
            call(&format!("{}/{path}", self.session), &body)
        };
        try_for_a_while(|| attempt().ok()).unwrap_or_else(|| attempt().unwrap());
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = http().delete(&self.session).call();
    }
}
