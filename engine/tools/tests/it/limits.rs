//! Projects that are too large, too deep or damaged.

use mendgate_tools::{GatePlan, is_same_script};

use crate::support::{Files, argv, files, plan};

fn with(path: &str, text: String) -> Files {
    Files::from([(path.to_owned(), text)])
}

#[test]
fn what_is_beyond_a_limit_is_a_gap() {
    let nested = |open: &str, close: &str| format!("{}a{}", open.repeat(5000), close.repeat(5000));
    let doubling = |step: &dyn Fn(usize) -> String| (0..60).map(step).collect::<String>();
    for script in [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("if a; then ", "; fi"),
        nested("${a:-", "}"),
        "a\n".repeat(6000),
        "# padding\n".repeat(200_000),
        "cat <<A ".repeat(3000),
        doubling(&|n| format!("f{n}() {{ f{0} a; f{0} b; }}\n", n + 1)) + "f0",
        format!("a=x\n{}$a", "a=$a$a\n".repeat(60)),
        format!("{}a{}", "for a in 1 2 3 4 5 6 7 8; do ".repeat(12), "; done".repeat(12)),
        "sh run.sh \"$@\" a; sh run.sh \"$@\" \"$@\" b".to_owned(),
    ] {
        let start = script[..30].to_owned();
        assert!(plan("sh run.sh", "", &with("run.sh", script)).is_partial(), "{start}");
    }
    for makefile in [
        "A = $(A) $(A)\nall:\n\t$(A)".to_owned(),
        format!("A := x\n{}all:\n\t$(A)", "A := $(A) $(A)\n".repeat(60)),
        format!("all:\n\t{}", nested("$(strip ", ")")),
        (0..5000).map(|n| format!("t{n}: t{}\n", n + 1)).collect(),
        "all: a\n%: %.x %.y\n\ttrue".to_owned(),
    ] {
        let start = makefile[..20].to_owned();
        assert!(plan("make", "", &with("Makefile", makefile)).is_partial(), "{start}");
    }
}

#[test]
fn a_long_chain_is_not_deep() {
    let plan = plan("sh run.sh", "", &with("run.sh", "true && ".repeat(1000) + "mypy"));
    assert!(plan.runs("mypy") && !plan.is_partial());
}

#[test]
fn a_plan_can_be_shared_between_threads() {
    let plan = plan("pytest", "", &Files::new());
    assert!(std::thread::scope(|scope| scope.spawn(|| plan.runs("pytest")).join().unwrap()));
}

#[test]
fn damaged_files_cause_no_panic() {
    let tables = [
        include_str!("tables/shell.txt"),
        include_str!("tables/make.txt"),
        include_str!("tables/packages.txt"),
    ];
    let texts: Vec<String> = tables.iter().flat_map(|table| files(table).into_values()).collect();
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let original = &texts[random.usize(..texts.len())];
        let mut chars: Vec<char> = original.chars().collect();
        for _ in 0..random.usize(1..8) {
            let at = random.usize(..=chars.len());
            let end = chars.len().min(at + random.usize(..3));
            chars.splice(at..end, random.choice("$(){}[]<>'\"`\\\n\t#:=%*;|é\0".chars().collect::<Vec<_>>()));
        }
        let text: String = chars.into_iter().collect();
        let commands = ["sh a.sh", "make", "make check", "npm test", "just test", "tox", &text].map(argv);
        let paths = ["a.sh", "Makefile", "package.json", "justfile", "tox.ini"].map(str::to_owned);
        let read = |path: &str| paths.iter().any(|known| known == path).then(|| text.clone());
        let plan = GatePlan::new(&commands, "", &paths, &read);
        assert!(plan.changed_tasks("Makefile", &text, &text).is_empty(), "seed {seed}");
        assert_eq!(is_same_script(original, &text), is_same_script(&text, original), "seed {seed}");
    }
}
