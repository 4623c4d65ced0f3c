//! Names of topics and subscriptions: bare, or Pub/Sub Lite's full paths.

use crate::ids;
use rangeio_avro::{Error, Result};

const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    given: String,
}

impl Name {
    pub(crate) fn topic(text: &str) -> Result<Self> {
        Self::parse(text, "topic")
    }

    pub(crate) fn subscription(text: &str) -> Result<Self> {
        Self::parse(text, "subscription")
    }

    /// A subscription's name that nobody else has.
    pub(crate) fn passing() -> Result<Self> {
        Ok(Self { given: format!("rangeio-{:016x}", u64::from_ne_bytes(ids::random()?)) })
    }

    fn parse(text: &str, kind: &str) -> Result<Self> {
        // An address in the wrong place may hold a login.
        let shown = if text.contains(['@', '=']) { "the text".to_owned() } else { format!("{text:?}") };
        let refuse = |why: String| Err(Error::argument(format!("{shown} does not name a {kind}: {why}")));
        let name = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => name,
            ["projects", project, "locations", location, collection, name]
                if !project.is_empty() && collection.strip_suffix('s') == Some(kind) =>
            {
                if !is_location(location) {
                    return refuse(format!(
                        "{location:?} is not a region such as us-east1 or a zone such as us-east1-b"
                    ));
                }
                name
            }
            _ => return refuse(format!("expected NAME or projects/PROJECT/locations/LOCATION/{kind}s/NAME")),
        };
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return refuse(format!("a name has 1 to {MAX_NAME_BYTES} bytes"));
        }
        if text.contains(char::is_control) || name.trim() != name {
            return refuse("it has a control character, or a space at one end".to_owned());
        }
        Ok(Self { given: text.to_owned() })
    }

    /// What stands before `/topics/` or `/subscriptions/`, and the location in it. A bare name has neither.
    #[cfg(feature = "pubsublite")]
    pub(crate) fn parent_and_location(&self) -> Option<(&str, &str)> {
        let parent = self.given.rsplitn(3, '/').nth(2)?;
        Some((parent, parent.rsplit('/').next()?))
    }

    #[cfg(feature = "pubsublite")]
    pub(crate) fn as_given(&self) -> &str {
        &self.given
    }

    /// A path's last segment.
    pub(crate) fn short(&self) -> &str {
        self.given.rsplit('/').next().unwrap_or_default()
    }
}

fn is_location(text: &str) -> bool {
    let parts: Vec<&str> = text.split('-').collect();
    let are_words = parts.iter().all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    are_words && (parts.len() == 2 || (parts.len() == 3 && parts[2].len() == 1))
}
