//! The shape of a target, which is that of a tree's answers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// What a tree predicts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Task {
    /// A class per output.
    Classification {
        /// How many classes each output has. Classes are numbered on through all the outputs.
        classes: Vec<u32>,
    },
    /// A number per output.
    Regression {
        /// How many numbers.
        outputs: usize,
    },
}

impl Task {
    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classification { classes } => classes.len(),
            Self::Regression { outputs } => *outputs,
        }
    }

    /// The length of an answer: a probability for each class of each output, or a value for each output.
    pub fn width(&self) -> usize {
        match self {
            Self::Classification { classes } => classes.iter().map(|&count| count as usize).sum(),
            Self::Regression { outputs } => *outputs,
        }
    }

    /// Where each output's classes lie in an answer. A regression has none.
    pub fn class_ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        let counts = match self {
            Self::Classification { classes } => classes.as_slice(),
            Self::Regression { .. } => &[],
        };
        counts.iter().scan(0, |end, &count| {
            *end += count as usize;
            Some(*end - count as usize..*end)
        })
    }
}
