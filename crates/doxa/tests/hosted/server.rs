//! An OpenAI-compatible server on loopback that does what a script says, and records what it is sent.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A request for a completion.
#[derive(Clone)]
pub struct Request {
    pub body: Arc<Value>,
    /// The same for every attempt at one call.
    pub call: String,
    /// The earlier attempts at this call.
    pub attempt: usize,
    /// The earlier requests of any call.
    pub number: usize,
    pub arrived: Instant,
    /// The requests being served when it arrived, itself included.
    pub in_flight: usize,
    pub authorization: Option<String>,
}

impl Request {
    /// The last message.
    pub fn prompt(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }

    pub fn wants_logprobs(&self) -> bool {
        self.body["logprobs"] == true
    }
}

#[derive(Clone)]
pub enum Response {
    Whole {
        status: u16,
        headers: String,
        body: String,
    },
    /// Closes the connection without a word.
    Reset,
    /// Closes the connection halfway through a body.
    Truncated,
    /// Sends keep-alive spaces until the client gives up.
    Endless,
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: String::new(), body: body.to_string() }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({"error": {"message": message}}))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }

    fn send(self, stream: &mut TcpStream) -> io::Result<()> {
        match self {
            Self::Whole { status, headers, body } => {
                let length = body.len();
                let whole = format!("HTTP/1.1 {status} Scripted\r\ncontent-length: {length}\r\n{headers}\r\n{body}");
                return stream.write_all(whole.as_bytes());
            }
            Self::Reset => {}
            Self::Truncated => stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"choices\": [")?,
            Self::Endless => {
                stream.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
                loop {
                    stream.write_all(b"1\r\n \r\n")?;
                    thread::sleep(Duration::from_millis(20));
                }
            }
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}

/// Listens until it is dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    script: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    stopped: AtomicBool,
    log: Mutex<Log>,
}

type Routes = dyn Fn(&str, &Value) -> Response + Send + Sync;

struct Log {
    listing: Response,
    other_routes: Arc<Routes>,
    requests: Vec<Request>,
    attempts: HashMap<String, usize>,
    in_flight: usize,
}

impl Server {
    /// A server that lists one model, `scripted`, and answers each request as `script` says.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let listing = Response::new(200, json!({"data": [{"id": "scripted"}]}));
        let other_routes = Arc::new(|_: &str, _: &Value| Response::error(404, "no such route"));
        let log =
            Mutex::new(Log { listing, other_routes, requests: Vec::new(), attempts: HashMap::new(), in_flight: 0 });
        let shared = Arc::new(Shared { script: Box::new(script), stopped: AtomicBool::new(false), log });
        let server = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !shared.stopped.load(Ordering::SeqCst)).flatten() {
                let shared = shared.clone();
                thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    /// Sets the response to `GET /v1/models`.
    pub fn list(&self, listing: Response) {
        self.shared.log.lock().unwrap().listing = listing;
    }

    /// Sets what answers any other route, given as in `POST /tokenize`, and its body.
    pub fn route(&self, routes: impl Fn(&str, &Value) -> Response + Send + Sync + 'static) {
        self.shared.log.lock().unwrap().other_routes = Arc::new(routes);
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.log.lock().unwrap().requests.clone()
    }

    /// How many requests have come.
    pub fn count(&self) -> usize {
        self.shared.log.lock().unwrap().requests.len()
    }

    /// How many requests were for a call that had come before.
    pub fn repeats(&self) -> usize {
        let log = self.shared.log.lock().unwrap();
        log.requests.len() - log.attempts.len()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn serve(&self, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        loop {
            let head = reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
            let head = head.collect::<io::Result<Vec<_>>>()?;
            let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
            let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body)?;
            let response = match head.first().and_then(|line| line.strip_suffix(" HTTP/1.1")) {
                None => return Ok(()),
                Some("GET /v1/models") => self.log.lock().unwrap().listing.clone(),
                Some("POST /v1/chat/completions") => {
                    self.complete(serde_json::from_slice(&body)?, header("authorization"))
                }
                Some(route) => {
                    let routes = self.log.lock().unwrap().other_routes.clone();
                    routes(route, &serde_json::from_slice(&body).unwrap_or_default())
                }
            };
            response.send(reader.get_mut())?;
        }
    }

    fn complete(&self, body: Value, authorization: Option<&str>) -> Response {
        let call = format!("{} {} {}", body["messages"], body["seed"], body["logprobs"]);
        let mut log = self.log.lock().unwrap();
        log.in_flight += 1;
        let request = Request {
            body: Arc::new(body),
            attempt: *log.attempts.entry(call.clone()).and_modify(|attempt| *attempt += 1).or_default(),
            call,
            number: log.requests.len(),
            arrived: Instant::now(),
            in_flight: log.in_flight,
            authorization: authorization.map(str::to_owned),
        };
        log.requests.push(request.clone());
        drop(log);
        let response = (self.script)(&request);
        self.log.lock().unwrap().in_flight -= 1;
        response
    }
}
