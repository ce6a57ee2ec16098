//! A node as it is written. These types are the format, so the tree's own can change without changing it.

use serde::{Deserialize, Serialize};

use super::checks;
use super::number::Number;
use crate::Result;
use crate::tree::{
    Builder, CategoryMap, ClassWeight, Grouping, Header, Route, Rule, Split, Summary, Surrogate, Test, Tree,
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NodeRecord {
    rows: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<Number>,
    impurity: Number,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<(u32, Number)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    split: Option<Box<SplitRecord>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SplitRecord {
    column: u32,
    test: RuleRecord,
    branches: u32,
    gap: RouteRecord,
    gain: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    between: Option<[Number; 2]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    surrogates: Vec<SurrogateRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SurrogateRecord {
    column: u32,
    test: RuleRecord,
    reversed: bool,
    agreement: Number,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RuleRecord {
    AtMost(Number),
    Known,
    PerValue(Vec<(u32, u32)>),
    Subset(Vec<(u32, u32)>),
    OneVsRest(Vec<(u32, u32)>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RouteRecord {
    Branch(u32),
    Divide,
    Stop,
}

impl NodeRecord {
    pub fn of(tree: &Tree, node: usize) -> Self {
        let Summary { rows, weight, impurity } = *tree.summary(node);
        let ended = tree.ended_in(node..node + 1);
        Self {
            rows: Number(rows),
            weight: (weight != rows).then_some(Number(weight)),
            impurity: Number(impurity),
            classes: ended.iter().map(|entry| (entry.class, Number(entry.weight))).collect(),
            values: tree.values(node).iter().copied().map(Number).collect(),
            split: tree.split(node).map(|split| Box::new(split.into())),
        }
    }

    /// How many values it has.
    pub fn values(&self) -> usize {
        self.values.len()
    }

    /// Checks all that can be told from this node alone, and adds it. Every node has `width` values.
    pub fn add_to(self, builder: &mut Builder, header: &Header, width: usize) -> Result<()> {
        let summary = Summary {
            rows: self.rows.0,
            weight: self.weight.unwrap_or(self.rows).0,
            impurity: self.impurity.0,
        };
        let ended: Vec<_> =
            self.classes.into_iter().map(|(class, weight)| ClassWeight { class, weight: weight.0 }).collect();
        let values: Vec<_> = self.values.into_iter().map(|value| value.0).collect();
        let split = self.split.map(|split| Split::from(*split));
        checks::summary(&summary)?;
        checks::values(header, &values, width)?;
        split.iter().try_for_each(|split| checks::split(header, split))?;
        builder.push(summary, split, &ended, &values);
        Ok(())
    }
}

impl From<&Split> for SplitRecord {
    fn from(split: &Split) -> Self {
        let surrogate = |surrogate: &Surrogate| SurrogateRecord {
            column: surrogate.test.column,
            test: (&surrogate.test.rule).into(),
            reversed: surrogate.reversed,
            agreement: Number(surrogate.agreement),
        };
        Self {
            column: split.test.column,
            test: (&split.test.rule).into(),
            branches: split.branches,
            gap: match split.gap {
                Route::Branch(branch) => RouteRecord::Branch(branch),
                Route::Divide => RouteRecord::Divide,
                Route::Stop => RouteRecord::Stop,
            },
            gain: Number(split.gain),
            between: split.between.map(|ends| ends.map(Number)),
            surrogates: split.surrogates.iter().map(surrogate).collect(),
        }
    }
}

impl From<SplitRecord> for Split {
    fn from(record: SplitRecord) -> Self {
        let surrogate = |record: SurrogateRecord| Surrogate {
            test: Test { column: record.column, rule: record.test.into() },
            reversed: record.reversed,
            agreement: record.agreement.0,
        };
        Self {
            test: Test { column: record.column, rule: record.test.into() },
            branches: record.branches,
            gap: match record.gap {
                RouteRecord::Branch(branch) => Route::Branch(branch),
                RouteRecord::Divide => Route::Divide,
                RouteRecord::Stop => Route::Stop,
            },
            gain: record.gain.0,
            between: record.between.map(|ends| ends.map(|end| end.0)),
            surrogates: record.surrogates.into_iter().map(surrogate).collect(),
        }
    }
}

impl From<&Rule> for RuleRecord {
    fn from(rule: &Rule) -> Self {
        match rule {
            Rule::AtMost(threshold) => Self::AtMost(Number(*threshold)),
            Rule::Known => Self::Known,
            Rule::Categories(map) => match map.grouping {
                Grouping::PerValue => Self::PerValue(map.branches.clone()),
                Grouping::Subset => Self::Subset(map.branches.clone()),
                Grouping::OneVsRest => Self::OneVsRest(map.branches.clone()),
            },
        }
    }
}

impl From<RuleRecord> for Rule {
    fn from(record: RuleRecord) -> Self {
        let (grouping, branches) = match record {
            RuleRecord::AtMost(threshold) => return Self::AtMost(threshold.0),
            RuleRecord::Known => return Self::Known,
            RuleRecord::PerValue(branches) => (Grouping::PerValue, branches),
            RuleRecord::Subset(branches) => (Grouping::Subset, branches),
            RuleRecord::OneVsRest(branches) => (Grouping::OneVsRest, branches),
        };
        Self::Categories(Box::new(CategoryMap { grouping, branches }))
    }
}
