//! The saved format: versioned JSON with the nodes in a flat list. `docs/format.md` describes it.
//!
//! A node names no other node. Preorder and the numbers of branches fix the shape, so a file cannot describe
//! a cycle, and `checks` makes sure of everything else that the rest of the crate takes for granted.

mod checks;
mod number;
mod records;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Builder, Header, Tree};
use crate::error::ensure;
use crate::{Error, Result, Run};
use records::NodeRecord;

/// The version that is written. Every version up to it is read.
pub const FORMAT_VERSION: u64 = 1;
const FORMAT_NAME: &str = "sapwood";
const NODES_PER_PART: usize = 512;

/// The part of a file that no version will change.
#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<'a> {
    format: String,
    version: u64,
    #[serde(borrow)]
    model: &'a RawValue,
    header: Header,
    nodes: Vec<NodeRecord>,
}

impl Stamp {
    fn check(&self) -> Result<()> {
        let named = self.format.as_deref() == Some(FORMAT_NAME);
        ensure!(named, "it is not a Sapwood model: its \"format\" is not \"{FORMAT_NAME}\"");
        let version = self.version.unwrap_or(0);
        ensure!(version > 0, "it does not give the \"version\" of its format");
        ensure!(
            version <= FORMAT_VERSION,
            "it is in format version {version}, which is newer than this release can read \
             (version {FORMAT_VERSION}); upgrade Sapwood"
        );
        Ok(())
    }
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::Invalid(match error.classify() {
        serde_json::error::Category::Eof => format!("it is cut short: {error}"),
        serde_json::error::Category::Data => format!("it does not follow the format: {error}"),
        _ => format!("it is not JSON: {error}"),
    })
}

impl Tree {
    /// The tree in the saved format. `model` is any JSON, such as `null`, to be kept beside it.
    pub fn to_json(&self, model: &str) -> Result<String> {
        Ok(String::from_utf8(self.to_json_parts(model, &Run::default())?.concat()).expect("JSON is UTF-8"))
    }

    /// The same as bytes, in parts that threads write side by side.
    pub fn to_json_parts(&self, model: &str, run: &Run) -> Result<Vec<Vec<u8>>> {
        let model: &RawValue = serde_json::from_str(model).map_err(unreadable)?;
        let header = serde_json::to_string(&self.header).map_err(unreadable)?;
        let opening = format!(
            "{{\"format\":\"{FORMAT_NAME}\",\"version\":{FORMAT_VERSION},\n\"model\":{model},\n\
             \"header\":{header},\n\"nodes\":["
        );
        let nodes = run.map((0..self.node_count()).step_by(NODES_PER_PART), |first| {
            let mut text = Vec::new();
            for node in first..self.node_count().min(first + NODES_PER_PART) {
                text.extend(if node == 0 { "\n" } else { ",\n" }.as_bytes());
                serde_json::to_writer(&mut text, &NodeRecord::of(self, node)).map_err(unreadable)?;
            }
            Ok(text)
        })?;
        [Ok(opening.into_bytes())].into_iter().chain(nodes).chain([Ok(b"\n]}\n".to_vec())]).collect()
    }

    /// Reads what [`Tree::to_json`] wrote, and gives the tree and `model`. Any text is safe to pass.
    pub fn from_json(text: &str) -> Result<(Self, &str)> {
        let file: File = serde_json::from_str(text).or_else(|error| {
            // Another version may differ anywhere, and then the version is the fault to report.
            serde_json::from_str::<Stamp>(text).map_err(unreadable)?.check()?;
            Err(unreadable(error))
        })?;
        Stamp { format: Some(file.format), version: Some(file.version) }.check()?;
        checks::header(&file.header)?;

        let at = |node: usize| move |error| Error::Invalid(format!("node {node} {error}"));
        let mut builder = Builder::default();
        let values = checks::values_per_node(&file.header, file.nodes.first().map_or(0, NodeRecord::values));
        for (node, record) in file.nodes.into_iter().enumerate() {
            record.add_to(&mut builder, &file.header, values).map_err(at(node))?;
        }
        let tree = builder.finish(file.header).ok_or_else(|| {
            Error::Invalid("its nodes are not one tree: their number does not match their branches".into())
        })?;
        (0..tree.node_count()).try_for_each(|node| checks::weights(&tree, node).map_err(at(node)))?;
        Ok((tree, file.model.get()))
    }
}
