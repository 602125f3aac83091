//! HTTP/1 servers on loopback, on a thread that ends with them.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{CONNECTION, HeaderMap};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

/// For each listener. Further ones wait in its queue.
const MOST_CONNECTIONS: usize = 128;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

pub(super) type Request = hyper::Request<Incoming>;
pub(super) type Response = hyper::Response<reqwest::Body>;

pub(super) struct Server {
    runtime: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("repairer-proxy".to_owned()).spawn(move || {
            let _ = runtime.block_on(stopped);
            // A lookup of a name cannot be cancelled, and is not waited for.
            runtime.shutdown_background();
        })?;
        Ok(Self { runtime: handle, running: Some((stop, thread)) })
    }

    /// Serves a new port, and gives its number.
    pub fn listen<A, F>(&self, answer: A) -> io::Result<u16>
    where
        A: Fn(Request) -> F + Clone + Send + 'static,
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let _inside = self.runtime.enter();
        self.runtime.spawn(accept(TcpListener::from_std(listener)?, answer));
        Ok(port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            drop(thread.join());
        }
    }
}

async fn accept<A, F>(listener: TcpListener, answer: A)
where
    A: Fn(Request) -> F + Clone + Send + 'static,
    F: Future<Output = Response> + Send + 'static,
{
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        drop(stream.set_nodelay(true));
        let (answer, place) = (answer.clone(), Arc::new(place));
        let service = service_fn(move |mut request: Request| {
            // A tunnel outlives this service, and keeps the connection's place by keeping its request.
            request.extensions_mut().insert(place.clone());
            let response = answer(request);
            async move { Ok::<_, Infallible>(response.await) }
        });
        let connection =
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(connection.with_upgrades());
    }
}

/// Removes the headers that are about one connection, which a proxy must not pass on.
pub(super) fn drop_hop_headers(headers: &mut HeaderMap) {
    #[rustfmt::skip]
    const ALWAYS: [&str; 9] = [
        "connection", "expect", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer",
        "transfer-encoding", "upgrade",
    ];
    let listed = headers.get_all(CONNECTION).iter().filter_map(|names| names.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    for name in listed.iter().map(String::as_str).chain(ALWAYS) {
        headers.remove(name);
    }
}
