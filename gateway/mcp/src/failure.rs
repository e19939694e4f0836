//! A call that failed.

/// The text of a result with `isError`, which the agent reads and can act on.
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) String);

impl Failure {
    /// For a tool that answers in the node's JSON: the whole body, since its hints hold the cure.
    pub(crate) fn with_body(error: xerj_client::Error) -> Self {
        match error {
            xerj_client::Error::Refused { body, .. } => Self(body),
            other => other.into(),
        }
    }
}

impl From<xerj_client::Error> for Failure {
    fn from(error: xerj_client::Error) -> Self {
        // It may quote files' names, which must not pass for lines of an answer.
        Self(xerj_api::escape::one_line(&error.to_string()).into())
    }
}
