//! An edit of a `TraceConfig` as data, and the sentence that is made of it.

use std::fmt::{self, Display, Formatter};

use crate::base::text::quote;
use crate::count::dialect::Purpose;

/// Changes that work only together, and what they would do for one trace.
#[derive(Debug, Clone)]
pub struct Edit {
    /// There is at least one change. The first is the main one.
    pub changes: Vec<Change>,
    pub purpose: Purpose,
    /// The bytes that would stop or, if the edit prevents a loss, the bytes that were lost.
    pub bytes: u64,
    /// What the user must know besides.
    pub caveats: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub block: Block,
    pub action: Action,
}

/// The block of a config in which a change is made.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Top,
    Buffer(Position),
    /// The `config` of a data source.
    Source(SourceName),
    Ftrace(SourceName),
    TrackEvent(SourceName),
    /// The JSON in the `trace_config` of a `chrome_config`. Its lists hold categories.
    ChromiumJson(SourceName),
}

/// Which of `count` blocks with the same name is meant. The index counts from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub index: usize,
    pub count: usize,
}

/// A data source, and its position among those that have the same name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceName {
    pub name: String,
    pub position: Position,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Add(Line),
    Remove(Line),
    /// Removes a line that the block has more than once.
    RemoveEvery(Line),
    Replace {
        old: Line,
        new: Line,
    },
    /// Removes the whole `data_sources` block around a [`Block::Source`].
    RemoveSource,
}

/// One field of a block, as it stands in a config's text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub name: &'static str,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Text(String),
    Number(u64),
    Bool(bool),
    Enum(&'static str),
    Block(Vec<Line>),
}

impl Edit {
    pub fn saving(changes: Vec<Change>, bytes: u64) -> Self {
        Self { changes, purpose: Purpose::WriteLess, bytes, caveats: Vec::new() }
    }
}

impl Line {
    pub fn text(name: &'static str, text: &str) -> Self {
        Self { name, value: Value::Text(text.to_owned()) }
    }
}

impl Action {
    /// Removes `line` from a block that has it `copies` times.
    pub fn removal(line: Line, copies: usize) -> Self {
        if copies > 1 { Self::RemoveEvery(line) } else { Self::Remove(line) }
    }

    fn line(&self) -> Option<&Line> {
        match self {
            Self::Add(line) | Self::Remove(line) | Self::RemoveEvery(line) => Some(line),
            Self::Replace { new, .. } => Some(new),
            Self::RemoveSource => None,
        }
    }
}

impl Change {
    /// The full name of the field that changes.
    pub fn field(&self) -> String {
        let Some(line) = self.action.line() else {
            return "perfetto.protos.TraceConfig.data_sources".to_owned();
        };
        let message = match self.block {
            Block::Top => "TraceConfig",
            Block::Buffer(_) => "TraceConfig.BufferConfig",
            Block::Source(_) => "DataSourceConfig",
            Block::Ftrace(_) => "FtraceConfig",
            Block::TrackEvent(_) => "TrackEventConfig",
            Block::ChromiumJson(_) => {
                return "perfetto.protos.ChromeConfig.trace_config".to_owned();
            }
        };
        format!("perfetto.protos.{message}.{}", line.name)
    }
}

/// The `changes` in words. A block is named once for the changes to it that follow each other.
pub fn sentence(changes: &[Change]) -> String {
    let mut clauses = Vec::new();
    for in_block in changes.chunk_by(|one, next| one.block == next.block) {
        let block = &in_block[0].block;
        let actions = Vec::from_iter(in_block.iter().map(action_in_words)).join(" and ");
        if in_block[0].action == Action::RemoveSource {
            clauses.push(actions);
        } else if *block == Block::Top {
            clauses.push(format!("at the top level, {actions}"));
        } else {
            clauses.push(format!("in {block}, {actions}"));
        }
    }
    clauses.join("; ")
}

/// A shorter sentence. If the `changes` only remove one category from several lists, it names the
/// category once, and leaves out the blocks.
pub fn summary(changes: &[Change]) -> String {
    let [Change { action: Action::Remove(first), .. }, _, ..] = changes else {
        return sentence(changes);
    };
    let mut lists = Vec::new();
    for change in changes {
        match &change.action {
            Action::Remove(line) if line.value == first.value && !lists.contains(&line.name) => {
                lists.push(line.name);
            }
            _ => return sentence(changes),
        }
    }
    format!("remove {} from {}", first.value, lists.join(" and "))
}

fn action_in_words(change: &Change) -> String {
    let is_json = matches!(change.block, Block::ChromiumJson(_));
    match &change.action {
        Action::Add(line) if is_json => format!("add {} to {}", line.value, line.name),
        Action::Remove(line) if is_json => format!("remove {} from {}", line.value, line.name),
        Action::RemoveEvery(line) if is_json => {
            format!("remove every {} from {}", line.value, line.name)
        }
        Action::Add(line) => format!("add {line}"),
        Action::Remove(line) => format!("remove {line}"),
        Action::RemoveEvery(line) => format!("remove every {line}"),
        Action::Replace { old, new } => format!("change {old} to {new}"),
        Action::RemoveSource => format!("remove {}", change.block),
    }
}

impl Display for Block {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Top => write!(out, "the top level"),
            Self::Buffer(position) => write!(out, "buffers{position}"),
            Self::Source(SourceName { name, position }) => {
                write!(out, "the data_sources{position} with name: {}", quote(name))
            }
            Self::Ftrace(source) => write!(out, "ftrace_config{}", source.position),
            Self::TrackEvent(source) => write!(out, "track_event_config{}", source.position),
            Self::ChromiumJson(SourceName { name, position }) => {
                write!(out, "the trace_config of {}{position}", quote(name))
            }
        }
    }
}

/// A block that is the only one of its kind needs no position.
impl Display for Position {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.count == 1 {
            return Ok(());
        }
        write!(out, " ({} of {})", self.index + 1, self.count)
    }
}

impl Display for Line {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.value {
            Value::Block(_) => write!(out, "{} {}", self.name, self.value),
            _ => write!(out, "{}: {}", self.name, self.value),
        }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(out, "{}", quote(text)),
            Self::Number(number) => write!(out, "{number}"),
            Self::Bool(is_true) => write!(out, "{is_true}"),
            Self::Enum(name) => write!(out, "{name}"),
            Self::Block(lines) => {
                write!(out, "{{")?;
                for line in lines {
                    write!(out, " {line}")?;
                }
                write!(out, " }}")
            }
        }
    }
}
