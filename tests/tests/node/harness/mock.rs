//! A web server that answers as a test tells it, and an embedding endpoint made of it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// What the mock endpoint understands: one dimension for each line, and a last one for the rest.
const TOPICS: [&[&str]; 3] =
    [&["car", "automobile", "engine"], &["pasta", "dinner", "recipe"], &["rain", "weather"]];

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) authorization: Option<String>,
    /// Null unless it is JSON.
    pub(crate) body: Value,
    pub(crate) bytes: Vec<u8>,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Vec<u8>,
    /// Bytes that are announced and never sent.
    pub(crate) withheld: usize,
}

/// Listens on loopback until the tests end.
#[derive(Clone)]
pub(crate) struct Mock {
    pub(crate) url: String,
    handler: Arc<Mutex<Handler>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub(crate) fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let handler: Handler = Arc::new(handler);
        let mock = Self { url, handler: Arc::new(Mutex::new(handler)), requests: Arc::default() };
        let serving = mock.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serving = serving.clone();
                thread::spawn(move || serving.serve(stream));
            }
        });
        mock
    }

    /// Speaks OpenAI's `/embeddings`, and knows that a car is an automobile.
    pub(crate) fn endpoint() -> Self {
        Self::start(Reply::embeddings)
    }

    /// The configuration file of a node that embeds through this mock.
    pub(crate) fn as_embedder(&self, model: &str) -> String {
        format!("[embedding]\ndefault_endpoint = '{}/v1'\ndefault_model = '{model}'\n", self.url)
    }

    pub(crate) fn answer_with(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        *self.handler.lock().unwrap() = Arc::new(handler);
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let request = Request::read(&stream)?;
        self.requests.lock().unwrap().push(request.clone());
        let handler = Arc::clone(&self.handler.lock().unwrap());
        let Reply { status, body, withheld } = handler(&request);
        let length = body.len() + withheld;
        let head =
            format!("HTTP/1.1 {status} -\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &body].concat()).ok()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name: &str| {
            let mut headers = head.iter().filter_map(|line| line.split_once(": "));
            headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        };
        let mut body = vec![0; header("content-length").unwrap_or("0").parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        Some(Self {
            method: head.first()?.split(' ').next()?.into(),
            path: head.first()?.split(' ').nth(1)?.into(),
            authorization: header("authorization").map(String::from),
            body: serde_json::from_slice(&body).unwrap_or_default(),
            bytes: body,
        })
    }

    /// Of a request for embeddings.
    pub(crate) fn texts(&self) -> Vec<&str> {
        self.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }
}

impl Reply {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, body: body.into(), withheld: 0 }
    }

    /// Last first and not of unit length, both of which the protocol allows.
    pub(crate) fn embeddings(request: &Request) -> Self {
        let vector = |text: &str| {
            let weight = |words: &[&str]| 30 * u8::from(words.iter().any(|w| text.contains(w)));
            TOPICS.map(weight).into_iter().chain([1]).collect::<Vec<_>>()
        };
        let texts = request.texts().into_iter().enumerate().rev();
        let data: Vec<_> =
            texts.map(|(index, text)| json!({"index": index, "embedding": vector(text)})).collect();
        Self::new(200, json!({"object": "list", "data": data}).to_string())
    }
}
