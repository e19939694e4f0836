//! Tests HTTP headers and content encodings, which `.rest` files cannot express.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
use ureq::http::{Request, Response};

use crate::harness::{Node, http_agent};

const COMPATIBLE: &str = "application/vnd.elasticsearch+json; compatible-with=8";

fn send(node: &Node, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Response<Vec<u8>> {
    let (method, path) = line.split_once(' ').unwrap();
    let mut request = Request::builder().method(method).uri(format!("{}{path}", node.url));
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let agent = http_agent();
    let response = match body {
        [] => agent.run(request.body(()).unwrap()),
        _ => agent.run(request.body(body).unwrap()),
    };
    response.unwrap().map(|mut body| body.read_to_vec().unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_reply_has_the_product_header_and_the_requested_media_type() {
    let node = Node::start(&[]);
    let key = format!("ApiKey {}", node.key.as_ref().unwrap());
    for (line, key, status) in [
        ("GET /", &*key, 200),
        ("HEAD /", &key, 200),
        ("GET /", "", 401),
        ("GET /_nowhere", &key, 400),
        ("HEAD /absent", &key, 404),
        ("DELETE /_cluster/health", &key, 405),
    ] {
        let reply = send(&node, line, &[("authorization", key), ("accept", COMPATIBLE)], b"");
        assert_eq!(reply.status(), status, "{line}");
        assert_eq!(reply.headers()["x-elastic-product"], "Elasticsearch", "{line}");
        assert_eq!(reply.headers()["content-type"], COMPATIBLE.replace(' ', ""), "{line}");
    }
}

#[test]
fn reply_is_compressed_only_if_the_client_accepts_gzip() {
    let node = Node::insecure();
    let plain = send(&node, "GET /?pretty", &[("accept-encoding", "br, gzip;q=0")], b"");
    assert!(plain.body().starts_with(b"{\n  \"name\" : \"xerj\",\n"));

    let compressed = send(&node, "GET /?pretty", &[("accept-encoding", "br, gzip;q=0.5")], b"");
    assert_eq!(compressed.headers()["content-encoding"], "gzip");
    let mut decompressed = Vec::new();
    GzDecoder::new(&compressed.body()[..]).read_to_end(&mut decompressed).unwrap();
    assert_eq!(&decompressed, plain.body());
}

#[test]
fn a_compressed_body_is_read_unless_it_is_damaged() {
    let node = Node::insecure();
    let status = |encoding, body: &[u8]| {
        send(&node, "POST /_count", &[("content-encoding", encoding)], body).status()
    };
    let query = br#"{"query": {"match_all": {}}}"#;
    let mut wrapped = ZlibEncoder::new(Vec::new(), Compression::fast());
    let mut bare = DeflateEncoder::new(Vec::new(), Compression::fast());
    wrapped.write_all(query).and_then(|()| bare.write_all(query)).unwrap();
    assert_eq!(status("gzip", &gzip(query)), 200);
    assert_eq!(status("deflate", &wrapped.finish().unwrap()), 200);
    assert_eq!(status("deflate", &bare.finish().unwrap()), 200);

    assert_eq!(status("gzip", query), 400);
    assert_eq!(status("gzip", &gzip(query)[..20]), 400);
}
