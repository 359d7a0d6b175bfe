//! Just enough of a web server and of a mail server, on loopback.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::try_for_a_while;

#[derive(Clone, Debug, Default)]
pub struct Received {
    pub headers: HashMap<String, String>,
    pub body: String,
    pub was_taken: bool,
}

#[derive(Clone)]
pub struct Receiver {
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
    refuses: Arc<AtomicBool>,
}

impl Receiver {
    pub fn web() -> Self {
        Self::start(|receiver, mut client| {
            let mut input = BufReader::new(&client);
            let (headers, was_taken) =
                (headers(&mut input)?, !receiver.refuses.load(Ordering::SeqCst));
            let (length, mut body) =
                (headers.get("content-length").map_or(0, |it| it.parse().unwrap()), String::new());
            input.take(length).read_to_string(&mut body)?;
            receiver.received.lock().unwrap().push(Received { headers, body, was_taken });
            let status = if was_taken { 200 } else { 503 };
            write!(client, "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
        })
    }

    /// It has no mailbox `nobody`.
    pub fn mail() -> Self {
        Self::start(|receiver, client| {
            let (mut input, mut line) = (BufReader::new(&client), String::new());
            let say = |text: &str| write!(&client, "{text}\r\n");
            say("220 ready")?;
            while input.read_line(&mut line)? > 0 {
                if line == "DATA\r\n" {
                    say("354 go on")?;
                    let headers = headers(&mut input)?;
                    let lines =
                        input.by_ref().lines().map_while(Result::ok).take_while(|it| it != ".");
                    let body = Vec::from_iter(lines).join("\n").replace("=\n", "");
                    receiver.received.lock().unwrap().push(Received {
                        headers,
                        body,
                        was_taken: true,
                    });
                }
                say(if std::mem::take(&mut line).contains("<nobody@") {
                    "550 no such mailbox"
                } else {
                    "250 fine"
                })?;
            }
            Ok(())
        })
    }

    pub fn refuse(&self, refuses: bool) {
        self.refuses.store(refuses, Ordering::SeqCst);
    }

    pub fn all(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// Those that it took, once there are so many.
    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Vec<Received> {
        let taken = || Vec::from_iter(self.all().into_iter().filter(|it| it.was_taken));
        try_for_a_while(|| Some(taken()).filter(|it| it.len() >= count))
            .unwrap_or_else(|| panic!("{:#?}", self.all()))
    }

    fn start(serve: fn(&Self, TcpStream) -> io::Result<()>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (received, refuses) = Default::default();
        let receiver = Self { port: listener.local_addr().unwrap().port(), received, refuses };
        let server = receiver.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|it| drop(serve(&server, it)))
        });
        receiver
    }
}

fn headers(input: &mut impl BufRead) -> io::Result<HashMap<String, String>> {
    let lines = input.lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let text = lines.collect::<io::Result<Vec<_>>>()?.join("\n").replace("\n ", " ");
    let fields = text.lines().filter_map(|line| line.split_once(": "));
    Ok(fields.map(|(name, value)| (name.to_lowercase(), value.into())).collect())
}
