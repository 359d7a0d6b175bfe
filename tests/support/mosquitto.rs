//! Debian's Mosquitto on loopback, with a subscriber that misses nothing while the broker restarts.

use std::net::{TcpListener, TcpStream};

use super::*;

pub struct Mosquitto<'a> {
    name: &'static str,
    bench: &'a Bench,
    /// For the gateway, with whatever settings were asked for.
    pub port: u16,
    open_port: u16,
    broker: Option<Running>,
    _subscriber: Running,
}

impl<'a> Mosquitto<'a> {
    pub fn start(bench: &'a Bench, listener_settings: &str) -> Self {
        Self::named("mosquitto", bench, listener_settings)
    }

    /// For a bench with several.
    pub fn named(name: &'static str, bench: &'a Bench, listener_settings: &str) -> Self {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [port, open_port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let general = format!(
            "user root\nper_listener_settings true\npersistence true\npersistence_file {name}.db\nmax_queued_messages 1000000"
        );
        let open = format!("listener {open_port} 127.0.0.1\nallow_anonymous true");
        bench.append(
            &format!("{name}.conf"),
            format!("{general}\nlistener {port} 127.0.0.1\n{listener_settings}\n{open}\n"),
        );
        let broker = Some(run_broker(name, bench, open_port));
        let subscribe = format!(
            "-h 127.0.0.1 -p {open_port} -c -i watcher -q 1 -t spillwatch/# -T spillwatch/+/push/# -F %t;%x"
        );
        stdout(bench.command("mosquitto_sub", &subscribe).arg("-E"));
        let subscriber = bench
            .spawn(&mut bench.command("mosquitto_sub", &subscribe), &format!("{name}.received"));
        Self { name, bench, port, open_port, broker, _subscriber: subscriber }
    }

    pub fn stop(&mut self) {
        self.broker.take().unwrap().stop();
    }

    /// Mosquitto queues nothing for a restored session until it knows which listener's rules apply.
    pub fn restart(&mut self) {
        let before = self.logins("watcher");
        self.broker = Some(run_broker(self.name, self.bench, self.open_port));
        try_for_a_while(|| (self.logins("watcher") > before).then_some(())).unwrap();
    }

    pub fn retain(&self, topic: &str, payload: &[u8]) {
        std::fs::write(self.bench.path("payload"), payload).unwrap();
        let publish = format!("-h 127.0.0.1 -p {} -q 1 -r -t {topic} -f payload", self.open_port);
        stdout(&mut self.bench.command("mosquitto_pub", &publish));
    }

    /// How many times the gateway has been let in.
    pub fn connections(&self) -> usize {
        self.logins("spillwatch-test")
    }

    fn logins(&self, client: &str) -> usize {
        self.bench.read(&format!("{}.log", self.name)).matches(&format!(" as {client} ")).count()
    }

    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, find: impl Fn(Body) -> Option<T>) -> T {
        try_for_a_while(|| self.messages().into_iter().rev().find_map(|message| find(message.body)))
            .unwrap_or_else(|| panic!("no {what} arrived\n{}", self.bench.read("gateway.log")))
    }

    #[track_caller]
    pub fn wait_for_notice(&self, code: &str) -> String {
        self.wait_for(code, |body| match body {
            Body::Notice(notice) if notice.code == code => Some(notice.text),
            _ => None,
        })
    }

    /// Each is checked to have come on its own topic.
    pub fn messages(&self) -> Vec<Message> {
        let received = self.bench.read(&format!("{}.received", self.name));
        let lines = received
            .split_inclusive('\n')
            .filter(|line| line.starts_with("spillwatch/") && line.ends_with('\n'));
        let read = |(topic, payload): (&str, &str)| {
            let message = Message::from_bytes(&hex::decode(payload).unwrap()).unwrap();
            assert_eq!(topic, message.topic("spillwatch"));
            message
        };
        lines.filter_map(|line| line.trim_end().split_once(';')).map(read).collect()
    }
}

pub fn run_broker(name: &str, bench: &Bench, port: u16) -> Running {
    let broker = bench.spawn(
        &mut bench.command("/usr/sbin/mosquitto", &format!("-c {name}.conf")),
        &format!("{name}.log"),
    );
    let listening = try_for_a_while(|| TcpStream::connect(("127.0.0.1", port)).ok());
    assert!(listening.is_some(), "{}", bench.read(&format!("{name}.log")));
    broker
}

/// For a listener with TLS, on a bench that has certificates.
pub const SERVER: &str = "cafile ca.pem\ncertfile broker.pem\nkeyfile broker.key";

pub fn bench_with_certificates() -> Bench {
    let bench = Bench::new(NODE);
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, signing) in
        [("ca", "-batch"), ("stranger", "-batch"), ("broker", signed), ("gateway", signed)]
    {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
        stdout(&mut bench.command(
            "openssl",
            &format!("req -x509 {key} -out {name}.pem -subj /CN={name} {signing}"),
        ));
    }
    bench
}
