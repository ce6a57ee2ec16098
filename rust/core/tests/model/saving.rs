//! A saved tree comes back as it was.

use sapwood::tree::Tree;

use crate::random::Dice;

#[test]
fn every_tree_and_its_model_come_back_exactly() {
    for seed in 0..200 {
        let tree = Dice::new(seed).tree();
        let text = tree.to_json(r#"{"a": [1]}"#).unwrap();
        assert_eq!(Tree::from_json(&text).unwrap(), (tree, r#"{"a": [1]}"#));
    }
}

#[test]
fn a_file_that_lacks_any_one_line_is_refused() {
    for seed in 0..12 {
        let text = Dice::new(seed).tree().to_json("null").unwrap();
        let lines: Vec<&str> = text.lines().collect();
        for dropped in (0..lines.len()).step_by(1 + lines.len() / 20) {
            assert!(Tree::from_json(&[&lines[..dropped], &lines[dropped + 1..]].concat().concat()).is_err());
        }
    }
}
