//! A call that failed.

/// The text of a result with `isError`, which the agent reads and can act on.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) String);

impl From<xerj_client::Error> for Failure {
    fn from(error: xerj_client::Error) -> Self {
        match error {
            // The whole body, since its hints hold the cure.
            xerj_client::Error::Refused { body, .. } => Self(body),
            other => Self(other.to_string()),
        }
    }
}
