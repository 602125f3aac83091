//! The signals that ask a worker to stop.

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Once this exists, those signals no longer end the process by themselves.
pub struct Signals([Signal; 3]);

impl Signals {
    pub fn listen() -> std::io::Result<Self> {
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    }
}
