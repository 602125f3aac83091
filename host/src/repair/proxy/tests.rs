//! Both proxies between a plain socket and a server that the test itself plays, on loopback.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use super::*;
use crate::repair::agent::endpoint::{Endpoint, Key};
use crate::repair::network::Way;

const KEY: &str = "dummy-key-0123456789";

struct Peer(TcpStream);

impl Peer {
    fn new(stream: TcpStream) -> Self {
        // Only so that a fault fails the test and does not hang it.
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self(stream)
    }

    fn asking(port: u16, request: &str) -> Self {
        let mut peer = Self::new(TcpStream::connect(("127.0.0.1", port)).unwrap());
        peer.send(request);
        peer
    }

    fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).unwrap();
    }

    fn read_to(&mut self, end: &str) -> String {
        let mut text = String::new();
        while !text.ends_with(end) {
            let mut byte = [0];
            self.0.read_exact(&mut byte).unwrap_or_else(|error| panic!("{error} after {text:?}"));
            text.push(byte[0].into());
        }
        text
    }

    fn head(&mut self) -> String {
        self.read_to("\r\n\r\n")
    }
}

struct Upstream(TcpListener);

impl Upstream {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn host(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }

    fn accept(&self) -> Peer {
        Peer::new(self.0.accept().unwrap().0)
    }

    fn was_called(&self) -> bool {
        self.0.set_nonblocking(true).unwrap();
        self.0.accept().is_ok()
    }

    /// A key proxy in front of `/api/v1` here, with its port and stand-in.
    fn behind_key_proxy(&self, way: Way) -> (Proxies, u16, String) {
        let endpoint = Endpoint::parse(&format!("http://{}/api/v1", self.host())).unwrap();
        let key = Key { name: "TEST_KEY".to_owned(), value: KEY.to_owned() };
        let proxies = Proxies::start(&[], Some(&KeyRoute { key, endpoint, way })).unwrap();
        let StandIn { key, endpoint } = proxies.stand_in.clone().unwrap();
        (proxies, endpoint.port, key)
    }

    fn behind_hosts_proxy(&self) -> (Proxies, u16) {
        let proxies = Proxies::start(&[HostGrant::parse(&self.host()).unwrap()], None).unwrap();
        let port = proxies.hosts_port.unwrap();
        (proxies, port)
    }
}

#[test]
fn each_piece_goes_through_before_the_next_is_sent_and_a_reply_that_is_cut_off_still_counts() {
    let upstream = Upstream::new();
    let (proxies, port, stand_in) = upstream.behind_key_proxy(Way::Direct);
    let head =
        format!("POST /api/v1/messages?beta=true HTTP/1.1\r\nx-api-key: {stand_in}\r\ncontent-length: 11");
    let mut agent = Peer::asking(port, &format!("{head}\r\n\r\nfirst"));
    let mut api = upstream.accept();
    let got = api.read_to("first");
    assert!(
        got.starts_with("POST /api/v1/messages?beta=true ") && got.contains(&format!("x-api-key: {KEY}\r\n"))
    );
    agent.send("second");
    api.read_to("second");
    api.send("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n");
    for tokens in [5, 12] {
        let event = format!("data: {{\"usage\": {{\"output_tokens\": {tokens}}}}}\n\n");
        api.send(&event);
        agent.read_to(&event);
    }
    assert_eq!(proxies.close().tokens, 12);
    assert_eq!(api.0.read(&mut [0]).unwrap(), 0, "the connection outlived the attempt");
}

#[test]
fn the_key_goes_only_where_a_key_belongs_and_only_to_the_endpoint_and_never_comes_back() {
    let (upstream, other) = (Upstream::new(), Upstream::new());
    let (_proxies, port, stand_in) = upstream.behind_key_proxy(Way::Direct);
    for (query, header, sent) in [
        (
            String::new(),
            format!("authorization: Bearer {stand_in}"),
            format!("authorization: Bearer {KEY}\r\n"),
        ),
        (String::new(), format!("x-goog-api-key: {stand_in}"), format!("x-goog-api-key: {KEY}\r\n")),
        (format!("?key={stand_in}&alt=sse"), "accept: */*".to_owned(), format!("?alt=sse&key={KEY} ")),
    ] {
        let elsewhere = other.host();
        let request = format!(
            "GET http://{elsewhere}/api/v1/models{query} HTTP/1.1\r\nhost: {elsewhere}\r\n{header}\r\nversion: {stand_in}\r\n\r\n"
        );
        let mut agent = Peer::asking(port, &request);
        let mut api = upstream.accept();
        let got = api.head();
        assert!(got.contains(&sent) && got.matches(KEY).count() == 1 && !got.contains(&elsewhere), "{got}");
        api.send(&format!("HTTP/1.1 401 {KEY}\r\nconnection: close\r\nrefused: {KEY}\r\n\r\nbad key {KEY}."));
        drop(api);
        let answer = agent.read_to("\r\n0\r\n\r\n");
        assert!(
            answer.starts_with("HTTP/1.1 401") && answer.contains(&stand_in) && !answer.contains(KEY),
            "{answer}"
        );
    }
    assert!(!other.was_called());
}

#[test]
fn what_the_key_proxy_refuses_never_reaches_the_endpoint() {
    let upstream = Upstream::new();
    let (_proxies, port, stand_in) = upstream.behind_key_proxy(Way::Direct);
    let (_earlier, barred_port, earlier) = upstream.behind_key_proxy(Way::Barred);
    for (port, line, key, status) in [
        (port, "POST /api/v1/messages", "", "401"),
        (port, "POST /api/v1/messages", &earlier, "401"),
        (port, "POST /admin", &stand_in, "404"),
        (port, "POST /apis", &stand_in, "404"),
        (port, "POST /api/../admin", &stand_in, "404"),
        (port, "POST /api/%2e%2E/admin", &stand_in, "404"),
        (port, "POST /api/..%2Fadmin", &stand_in, "404"),
        (port, "TRACE /api/v1", &stand_in, "405"),
        (barred_port, "POST /api/v1/messages", &earlier, "403"),
    ] {
        let head = Peer::asking(port, &format!("{line} HTTP/1.1\r\nx-api-key: {key}\r\n\r\n")).head();
        assert!(head.starts_with(&format!("HTTP/1.1 {status}")), "{line}: {head}");
    }
    assert!(!upstream.was_called());
}

#[test]
fn a_redirect_is_neither_followed_nor_passed_on() {
    let (upstream, other) = (Upstream::new(), Upstream::new());
    let (proxies, port, stand_in) = upstream.behind_key_proxy(Way::Direct);
    let mut agent =
        Peer::asking(port, &format!("GET /api/v1/models HTTP/1.1\r\nx-api-key: {stand_in}\r\n\r\n"));
    let mut api = upstream.accept();
    api.head();
    api.send(&format!(
        "HTTP/1.1 307 Moved\r\nlocation: http://{}/\r\ncontent-length: 0\r\n\r\n",
        other.host()
    ));
    let head = agent.head();
    assert!(head.starts_with("HTTP/1.1 403") && !head.contains("location"), "{head}");
    assert!(proxies.close().failures[0].contains("redirects") && !other.was_called());
}

#[test]
fn a_tunnel_carries_both_directions_until_the_attempt_ends() {
    let upstream = Upstream::new();
    let (proxies, port) = upstream.behind_hosts_proxy();
    let mut client = Peer::asking(port, &format!("CONNECT {} HTTP/1.1\r\n\r\nsent early", upstream.host()));
    assert!(client.head().starts_with("HTTP/1.1 200"));
    let mut server = upstream.accept();
    assert_eq!(server.read_to("early"), "sent early");
    server.send("answer");
    assert_eq!(client.read_to("answer"), "answer");
    assert!(proxies.close().failures.is_empty());
    assert_eq!(server.0.read(&mut [0]).unwrap(), 0);
}

#[test]
fn each_plain_request_on_one_connection_is_checked() {
    let (upstream, other) = (Upstream::new(), Upstream::new());
    let (proxies, port) = upstream.behind_hosts_proxy();
    let request = format!("GET http://{}/a?b HTTP/1.1\r\nhost: another-site\r\n\r\n", upstream.host());
    let mut client = Peer::asking(port, &request);
    let mut server = upstream.accept();
    assert_eq!(server.head(), format!("GET /a?b HTTP/1.1\r\nhost: {}\r\n\r\n", upstream.host()));
    server.send("HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\npage");
    client.read_to("page");

    let flag = format!("`--repairer-host {}` would allow it", other.host());
    for line in [format!("GET http://{}/", other.host()), format!("CONNECT {}", other.host())] {
        client.send(&format!("{line} HTTP/1.1\r\n\r\n"));
        let status = client.read_to("\r\n");
        assert!(status.starts_with("HTTP/1.1 403") && status.contains(&flag), "{status}");
        client.read_to("would allow it\n");
    }
    assert!(Peer::asking(port, "GET / HTTP/1.1\r\n\r\n").head().starts_with("HTTP/1.1 400"));
    assert!(proxies.close().failures[0].ends_with(&flag) && !other.was_called());
}
