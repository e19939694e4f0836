//! Reads the steps of a `.rest` file.

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "DELETE", "PATCH"];

#[derive(Default)]
pub(super) struct Step {
    pub(super) line: usize,
    pub(super) applies: Applies,
    pub(super) method: String,
    pub(super) path: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: String,
    pub(super) status: Option<u16>,
    /// JSON, once saved values are filled in; or blank.
    pub(super) expected: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Applies {
    #[default]
    ToBoth,
    Differently,
    ToXerjOnly,
}

/// The error is a line's number and its fault.
pub(super) fn parse(text: &str) -> Result<Vec<Step>, (usize, &'static str)> {
    let mut steps: Vec<Step> = Vec::new();
    let mut mark = Applies::ToBoth;
    let mut usual = Applies::default();
    for (line, content) in (1..).zip(text.lines()) {
        let (word, rest) = content.split_once(' ').unwrap_or((content, ""));
        match word {
            _ if content.trim().is_empty() || content.starts_with('#') => {}
            "@differs" if !rest.is_empty() => mark = Applies::Differently,
            "@xerj-only" if !rest.is_empty() => mark = Applies::ToXerjOnly,
            "@xerj-only-from-here" if !rest.is_empty() => {
                (mark, usual) = (Applies::ToXerjOnly, Applies::ToXerjOnly);
            }
            _ if word.starts_with('@') => {
                return Err((line, "a mark is `@differs WHY` or `@xerj-only WHY`"));
            }
            _ if METHODS.contains(&word) => steps.push(Step {
                line,
                applies: std::mem::replace(&mut mark, usual),
                method: word.into(),
                path: rest.trim().into(),
                ..Step::default()
            }),
            _ if mark != usual => return Err((line, "a request must follow a mark")),
            _ => {
                let step = steps.last_mut().ok_or((line, "a step starts with `METHOD /path`"))?;
                step.add(content).map_err(|fault| (line, fault))?;
            }
        }
    }
    Ok(steps)
}

impl Step {
    fn add(&mut self, line: &str) -> Result<(), &'static str> {
        let is_header_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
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
