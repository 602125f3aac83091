//! What is kept with a fix, what is dropped as litter, and damage beside it.

use crate::support::Project;

const SHOP: &str = "# Café\ndef postage(total, abroad=False):\n    fee = 0 if total > 50 else 4\n    if abroad:\n        fee += 9\n    return fee\n\n\ndef banner(total):\n    return 'free' if total > 50 else ''\n";
const TESTS: &str = "import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_fifty(self):\n        self.assertEqual(shop.postage(50), 0)\n";
const MEND: &str = "sed -i 's/> 50/>= 50/' shop.py";
const TARGET: &str = "python3 -m unittest";

fn shop() -> Project {
    Project::new(&[
        ("shop.py", SHOP),
        ("tests/__init__.py", ""),
        ("tests/test_shop.py", TESTS),
        ("NEWS.md", "# News\n"),
    ])
}

fn fix(project: &Project, script: &str, flags: &[&str]) -> crate::support::Answer {
    let repairer = project.script("r.sh", script);
    let command = ["fix", "--yes", "--repeats=1", "--max-iterations=1", "--repairer", &repairer];
    project.run(&[&command[..], flags, &["--", TARGET]].concat())
}

#[test]
fn the_whole_fix_is_applied_without_its_litter_and_damage() {
    let project = shop();
    let script = format!(
        "{MEND}; echo '- Free from fifty.' >>NEWS.md; sed -i 's/é/\u{fffd}/' shop.py\n\
         chmod +x shop.py tests/test_shop.py; echo x >'tests/`notes`.txt'; cp shop.py shop_old.py"
    );
    let answer = fix(&project, &script, &[]).is("verified").finds("untested-hunk", "same edit");
    assert!(answer.file("pr-summary.md").contains("shop.py:10"));
    assert_eq!(project.run(&["audit", "result"]).json["ok"], true);
    project.run(&["apply"]).is("verified");
    assert_eq!(project.read("shop.py"), SHOP.replace("> 50", ">= 50"));
    assert_eq!(project.git(&["status", "--porcelain"]), " M NEWS.md\n M shop.py\n");
    assert_eq!(project.git(&["diff", "--summary"]), "");
}

#[test]
fn strict_asks_for_a_test_and_ships_no_half_of_a_fix() {
    fix(&shop(), MEND, &["--strict"]).is("exhausted").finds("untested-hunk", "add a test");
}

#[test]
fn damage_that_cannot_be_cut_out_stops_every_mode() {
    let project = shop();
    let script = format!("{MEND}; sed -i '4d; 5s/.*/    # ... rest unchanged/' shop.py");
    fix(&project, &script, &[]).is("exhausted").finds("damaged-code", "rest unchanged");
    project.write("shop.py", SHOP.replace("> 50", ">= 50").replace('é', "\u{fffd}"));
    for command in ["verify", "check"] {
        project.run(&[command, "--repeats=1", "--", TARGET]).is("handoff").finds("damaged-code", "U+FFFD");
    }
}
