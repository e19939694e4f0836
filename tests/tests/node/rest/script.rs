//! Parses a `.rest` file into steps.

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "DELETE", "PATCH"];

/// One request of a `.rest` file, and the reply that it expects.
#[derive(Default)]
pub(super) struct Step {
    pub(super) line: usize,
    pub(super) applies: Applies,
    pub(super) method: String,
    pub(super) path: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: String,
    pub(super) status: Option<u16>,
    /// The expected body, which is JSON once saved values are substituted. It is blank if the body
    /// is not checked.
    pub(super) expected: String,
}

/// The servers on which a step runs and is checked.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Applies {
    /// The step is checked on both xerj and OpenSearch.
    #[default]
    ToBoth,
    /// The step is sent to both, but OpenSearch's reply is not checked.
    Differently,
    /// The step is not sent to OpenSearch.
    ToXerjOnly,
}

/// Parses the steps of a file. An error holds a line number and a message.
pub(super) fn parse(text: &str) -> Result<Vec<Step>, (usize, &'static str)> {
    let mut steps: Vec<Step> = Vec::new();
    let mut mark = Applies::ToBoth;
    let mut default_mark = Applies::default();
    for (line, content) in (1..).zip(text.lines()) {
        let (word, rest) = content.split_once(' ').unwrap_or((content, ""));
        match word {
            _ if content.trim().is_empty() || content.starts_with('#') => {}
            "@differs" if !rest.is_empty() => mark = Applies::Differently,
            "@xerj-only" if !rest.is_empty() => mark = Applies::ToXerjOnly,
            "@xerj-only-from-here" if !rest.is_empty() => {
                mark = Applies::ToXerjOnly;
                default_mark = Applies::ToXerjOnly;
            }
            _ if word.starts_with('@') => {
                return Err((line, "a mark is `@differs WHY` or `@xerj-only WHY`"));
            }
            _ if METHODS.contains(&word) => steps.push(Step {
                line,
                applies: std::mem::replace(&mut mark, default_mark),
                method: word.into(),
                path: rest.trim().into(),
                ..Step::default()
            }),
            _ if mark != default_mark => return Err((line, "a request must follow a mark")),
            _ => {
                let step = steps.last_mut().ok_or((line, "a step starts with `METHOD /path`"))?;
                step.add(content).map_err(|message| (line, message))?;
            }
        }
    }
    Ok(steps)
}

impl Step {
    /// Adds a line that follows the request line: a header, the body or the expected reply.
    fn add(&mut self, line: &str) -> Result<(), &'static str> {
        let is_header_name = |name: &str| {
            name.chars().all(|character| character.is_ascii_alphabetic() || character == '-')
        };
        if self.status.is_some() {
            self.expected += line;
        } else if let Some(reply) = line.strip_prefix("=> ") {
            let (status, expected) = reply.split_once(' ').unwrap_or((reply, ""));
            self.status = Some(status.parse().map_err(|_| "a status must follow `=>`")?);
            self.expected = expected.into();
        } else if let Some((name, value)) = line.split_once(": ")
            && self.body.is_empty()
            && is_header_name(name)
        {
            self.headers.push((name.into(), value.into()));
        } else {
            self.body += line;
            self.body.push('\n');
        }
        Ok(())
    }
}
