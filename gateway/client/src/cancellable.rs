//! Closes the connection when a call is cancelled, which also stops the search on the node.

use std::time::{Duration, Instant};

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// The interval at which a waiting call checks whether it has been cancelled.
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Wraps a `ureq` transport so that waiting for a reply can be cancelled.
///
/// `Cancellable<()>` is the connector at the end of the chain, and `Cancellable<T>` is the
/// connection that it returns.
#[derive(Debug)]
pub(crate) struct Cancellable<T = ()>(pub(crate) T);

impl<T: Transport> Connector<T> for Cancellable {
    type Out = Cancellable<T>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        connection: Option<T>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(connection.map(Cancellable))
    }
}

impl<T: Transport> Transport for Cancellable<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let started = Instant::now();
        loop {
            match self.0.await_input(NextTimeout { after: CANCEL_POLL_INTERVAL.into(), ..timeout })
            {
                Err(Error::Timeout(_)) if started.elapsed() < *timeout.after => {
                    xerj_proto::fault::check_cancelled()
                        .map_err(|fault| Error::Other(fault.into()))?;
                }
                outcome => return outcome,
            }
        }
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.0.transmit_output(amount, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
