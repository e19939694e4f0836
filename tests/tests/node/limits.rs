//! Past a limit the node refuses by name, and goes on.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::harness::{Node, wait_for};

const MEGABYTE: usize = 1 << 20;

fn begin_bulk(node: &Node, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(node.url.strip_prefix("http://").unwrap()).unwrap();
    write!(stream, "POST /a/_bulk HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n").unwrap();
    stream
}

fn status(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().to_owned()
}

#[test]
fn a_body_that_is_too_large_is_refused_before_or_after_it_is_sent() {
    let node = Node::insecure();
    let length = format!("Content-Length: {}", 120 * MEGABYTE);
    assert_eq!(status(&begin_bulk(&node, &format!("{length}\r\nExpect: 100-continue"))), "413");
    let mut stream = begin_bulk(&node, &length);
    stream.write_all(&vec![b' '; 120 * MEGABYTE]).unwrap();
    assert_eq!(status(&stream), "413");
}

#[test]
fn bodies_share_their_room_and_give_it_back_when_their_clients_leave() {
    let node = Node::insecure();
    let filling = vec![b' '; 99 * MEGABYTE];
    let unfinished = [(); 5].map(|()| {
        let mut stream = begin_bulk(&node, &format!("Content-Length: {}", 100 * MEGABYTE));
        stream.write_all(&filling).unwrap();
        stream
    });
    // It is larger than the room that is left, also if the sockets still hold some of theirs.
    let body = " ".repeat(60 * MEGABYTE);
    let (status, reply) = node.call("POST", "/_search", &body);
    assert!(status == 429 && reply.to_string().contains("512 MB"), "{reply}");
    assert_eq!(node.call("POST", "/_search", "{}").0, 200);
    drop(unfinished);
    wait_for("room", || (node.call("POST", "/_search", &body).0 == 200).then_some(()));
}

#[test]
fn what_is_too_deep_or_too_many_is_refused_by_name() {
    let node = Node::insecure();
    let deep =
        format!("{{\"query\":{}{{}}{}}}", r#"{"bool":{"must":"#.repeat(5000), "}}".repeat(5000));
    for (path, body, limit) in [
        ("/_search", deep, "recursion limit"),
        ("/_msearch", "{}\n".repeat(20_002), "10000 searches"),
    ] {
        let (status, reply) = node.call("POST", path, &body);
        assert!(status == 400 && reply.to_string().contains(limit), "{reply}");
    }
}
