//! Hangs up on the node once a call is no longer wanted, which stops its search there too.

use std::time::{Duration, Instant};

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// How soon a cancelled call ends.
const GLANCE: Duration = Duration::from_millis(100);

/// The last of a chain of connectors, and then the connection that it has wrapped.
#[derive(Debug)]
pub(crate) struct Watchful<T = ()>(pub(crate) T);

impl<T: Transport> Connector<T> for Watchful {
    type Out = Watchful<T>;

    fn connect(&self, _: &ConnectionDetails, made: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(made.map(Watchful))
    }
}

impl<T: Transport> Transport for Watchful<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let started = Instant::now();
        loop {
            match self.0.await_input(NextTimeout { after: GLANCE.into(), ..timeout }) {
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
