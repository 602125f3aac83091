//! The built component, on 2 MiB of output of each awkward shape.

use mendgate_runtime::{Limits, Role, Runtime, Sources};

use crate::{failure, logs};

const SIZE: usize = 2 << 20;

#[test]
fn long_output_fits_the_default_fuel() {
    let runtime = Runtime::new(None).expect("a runtime");
    let component = include_bytes!("../../../built/classifier.wasm");
    let policy =
        runtime.load("default", component, Role::Classifier, "{}", Limits::default()).expect("it loads");
    let real: String = logs::all().into_iter().map(|log| log.failure.output).collect();
    let shapes = [
        real.as_str(),
        "x",
        ".\n",
        "\n",
        "worker 3: handled request 41 in 2 ms\n",
        "a.ts(1,2): error TS2322: Type 'a' is not assignable.\n",
        "Error: a\n",
        "TypeError: a\n  b\n",
        "panic: a\n",
        "not ok 1 - a\n",
        "  File \"a.py\", line 1, in f\n",
        "thread 'a' panicked at a.rs:1:1:\nb\nnote: test did not panic\n",
        "--- FAIL: TestA (0.00s)\n    a_test.go:1: got 1, want 2\n",
        "  1 failing\n  1) a\n",
        "error: could not do the thing that was expected of it, as it has no such part\n",
        "  1) a test\n     expected a thing, and it was not there, nor was it anywhere else\n",
        "FAIL a\n    at a.B.c(B.java:4)\n",
        "=== RUN TestA\n  1) a\n     b\n",
        "Error: could not do the thing that was expected of it, as it has no such part\n    at f (/p/a.js:1:1)\n",
        "a.BException: could not do the thing that was expected of it, as it has no such part\n\tat a.B.c(B.java:4)\n",
        "a.c:1:1: error: could not do the thing that was expected of it, as it has no such part\n",
        "a.rb:1:1: C: could not do the thing that was expected of it, as it has no such part\n",
        "--- FAIL: TestA (0.00s)\n    a_test.go:1: could not do the thing, as it has no such part\nFAIL\n",
        "a.B.Error: c\n    at d\n",
        &format!("FAILED a\n{}\n", "expected file could not find token ".repeat(28)),
    ];
    let mut costly = Vec::new();
    for shape in shapes {
        let call = policy.classify(&failure(&shape.repeat(SIZE.div_ceil(shape.len()))), &Sources::new());
        if call.answer.is_err() || call.fuel > Limits::default().fuel / 4 * 3 {
            costly.push((shape.lines().next(), call.fuel));
        }
    }
    assert_eq!(costly, []);
}
