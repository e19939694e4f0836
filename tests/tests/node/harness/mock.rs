//! A scriptable HTTP server, which can also act as an embedding endpoint.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// The groups of words that the mock embedding endpoint treats as synonyms. A vector has one
/// dimension for each group, and a final constant dimension so that it is never zero.
const TOPICS: [&[&str]; 3] =
    [&["car", "automobile", "engine"], &["pasta", "dinner", "recipe"], &["rain", "weather"]];

type Handler = Arc<dyn Fn(&MockRequest) -> MockReply + Send + Sync>;

/// A request that the mock server received.
#[derive(Clone)]
pub(crate) struct MockRequest {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) authorization: Option<String>,
    /// The body parsed as JSON, or null if it is not JSON.
    pub(crate) body: Value,
    /// The raw body.
    pub(crate) bytes: Vec<u8>,
}

/// The response that a handler tells the mock server to send.
pub(crate) struct MockReply {
    pub(crate) status: u16,
    pub(crate) body: Vec<u8>,
    /// The number of extra bytes that `Content-Length` declares but the server never sends. A value
    /// above zero simulates a broken connection.
    pub(crate) withheld: usize,
}

/// An HTTP server that records requests and answers them with a replaceable handler. It listens on
/// the loopback interface until the test binary exits.
#[derive(Clone)]
pub(crate) struct MockServer {
    pub(crate) url: String,
    handler: Arc<Mutex<Handler>>,
    requests: Arc<Mutex<Vec<MockRequest>>>,
}

impl MockServer {
    pub(crate) fn start(
        handler: impl Fn(&MockRequest) -> MockReply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let handler: Handler = Arc::new(handler);
        let mock = Self { url, handler: Arc::new(Mutex::new(handler)), requests: Arc::default() };
        let server = mock.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(stream));
            }
        });
        mock
    }

    /// Starts a mock of OpenAI's `/embeddings` endpoint that knows the synonyms in [`TOPICS`].
    pub(crate) fn endpoint() -> Self {
        Self::start(MockReply::embeddings)
    }

    /// Returns the text of a configuration file that makes a node embed through this server.
    pub(crate) fn embedder_config(&self, model: &str) -> String {
        format!("[embedding]\ndefault_endpoint = '{}/v1'\ndefault_model = '{model}'\n", self.url)
    }

    pub(crate) fn set_handler(
        &self,
        handler: impl Fn(&MockRequest) -> MockReply + Send + Sync + 'static,
    ) {
        *self.handler.lock().unwrap() = Arc::new(handler);
    }

    /// Returns all requests received so far, oldest first.
    pub(crate) fn requests(&self) -> Vec<MockRequest> {
        self.requests.lock().unwrap().clone()
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let request = MockRequest::read(&stream)?;
        self.requests.lock().unwrap().push(request.clone());
        let handler = Arc::clone(&self.handler.lock().unwrap());
        let MockReply { status, body, withheld } = handler(&request);
        let length = body.len() + withheld;
        let head =
            format!("HTTP/1.1 {status} -\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &body].concat()).ok()
    }
}

impl MockRequest {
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

    /// Returns the input texts of an embedding request.
    pub(crate) fn texts(&self) -> Vec<&str> {
        self.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
    }
}

impl MockReply {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, body: body.into(), withheld: 0 }
    }

    /// Answers an embedding request. The vectors come in reverse order and are not normalised,
    /// because the protocol allows both and the node must cope.
    pub(crate) fn embeddings(request: &MockRequest) -> Self {
        let vector = |text: &str| {
            let weight =
                |words: &[&str]| 30 * u8::from(words.iter().any(|word| text.contains(word)));
            TOPICS.map(weight).into_iter().chain([1]).collect::<Vec<_>>()
        };
        let texts = request.texts().into_iter().enumerate().rev();
        let data: Vec<_> =
            texts.map(|(index, text)| json!({"index": index, "embedding": vector(text)})).collect();
        Self::new(200, json!({"object": "list", "data": data}).to_string())
    }
}
