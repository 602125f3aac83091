//! Assertions as questions.

use mendgate_syntax::{ProbedFile, Value};

fn file(path: &str, source: &str) -> ProbedFile {
    ProbedFile::new(path, source.as_bytes()).unwrap_or_else(|| panic!("{path} cannot be probed"))
}

/// Each site's question, with 7 in the holes that are inputs and 0 in the others.
fn questions(path: &str, source: &str) -> Vec<String> {
    let file = file(path, source);
    let question = |(at, site): (usize, &mendgate_syntax::Site)| {
        let values: Vec<Value> =
            site.holes.iter().map(|hole| Value::Int(if hole.role.is_some() { 7 } else { 0 })).collect();
        file.question(at, &values).to_string()
    };
    file.sites.iter().enumerate().map(question).collect()
}

fn python(body: &str) -> Vec<String> {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    questions("test_a.py", &format!("import lib\nfrom lib import f, RED\n\ndef test_a(self, row):\n{body}"))
}

fn javascript(body: &str) -> Vec<String> {
    questions("a.test.ts", &format!("import {{ f }} from './f';\ntest('a', async (t) => {{\n{body}\n}});"))
}

#[test]
fn python_assertions_give_what_the_code_works_out() {
    for (body, expected) in [
        ("assert f(1, by=[2, -3]) == 4", &["f(7, by=7)"][..]),
        ("assert 4 == lib.f(row[0], RED)[1].name", &["lib.f(7, RED)[1].name"]),
        ("assert f(*row) == pytest.approx(1.5)", &["f(*7)"]),
        ("assert abs(f(1) - 2.5) < 0.01", &["f(7)"]),
        ("assert f('a') and not f(b'b', 2)", &["bool(f(7))", "bool(f(7, 7))"]),
        ("assert row in f(1)", &["bool((0) in f(7))"]),
        ("self.assertEqual(sorted(f(self.items)), [1])", &["sorted(f(7))"]),
        ("self.assertCountEqual(f(1), [1])", &[]),
        ("with pytest.raises(ValueError):\n    f(-1)", &["f(7)"]),
        ("assert row == 1", &[]),
        (
            "a = f(1)\nunused = f(2)\na.add(3)\nprint(a)\nassert a.total == 4",
            &["a = f(7); a.add(7); a.total"],
        ),
        ("a = 1\na = 2\na += 3\nassert f(a) == 4", &["a = 7; a += 7; f(a)"]),
        ("a = A()\nwith lock:\n    a.take(1)\nassert a.n == 3", &["a = A(); with lock:\n    a.take(7)\na.n"]),
        (
            "a = A()\nfor k in [1]:\n    a.add(k)\nassert a.n == 3",
            &["a = A(); for k in 7:\n    a.add(k)\na.n"],
        ),
        ("for a, b in row:\n    assert f(a) == b", &["f(7)"]),
    ] {
        assert_eq!(python(body), expected, "{body}");
    }
}

#[test]
fn javascript_assertions_give_what_the_code_works_out() {
    for (body, expected) in [
        ("expect(f(1, { a: [2] })).toEqual(3)", &["f(7, 7)"][..]),
        ("expect(await f('a')).to.deep.equal(3)", &["await f(7)"]),
        ("f(1).should.equal(3)", &["f(7)"]),
        ("assert.strictEqual(f(1, { by: () => 2, n: 3 }).size, 3)", &["f(7, { by: () => 2, n: 7 }).size"]),
        ("t.plan(1); t.ok(f(1)); t.end()", &["Boolean(f(7))"]),
        ("expect(() => f(-1)).toThrow()", &["f(7)"]),
        ("expect(f(1)).toContain(3)", &[]),
        ("const a = new A(1);\na.add(2);\nt.is(a.size, 2)", &["const a = new A(7); a.add(7); a.size"]),
        ("rows.forEach(([a, b]) => t.equal(f(a), b))", &["f(7)"]),
    ] {
        assert_eq!(javascript(body), expected, "{body}");
    }
}

#[test]
fn a_question_starts_from_what_the_hooks_make() {
    let python = "class T(TestCase):\n    def setUp(self):\n        self.cart = Cart(1)\n        self.other = g()\n\n    \
                  def test_a(self):\n        self.cart.add(2)\n        self.assertEqual(self.cart.total(), 3)\n";
    assert_eq!(questions("test_a.py", python), ["self.cart = Cart(7); self.cart.add(7); self.cart.total()"]);
    let javascript = "describe('a', () => {\n  let cart;\n  beforeEach(() => { useFakeTimers(); cart = new Cart(1); });\n  \
                      it('b', () => expect(cart.total(2)).toBe(3));\n});";
    assert_eq!(questions("a.test.js", javascript), ["cart = new Cart(7); cart.total(7)"]);
}

#[test]
fn only_a_call_on_literals_that_a_test_makes_can_be_proposed() {
    let file = file("test_a.py", "import geo\n\ndef test_a():\n    assert geo.area(1, 2) == 2\n");
    let proposed = |call| file.proposed(call).map(|(_, question)| question.to_string());
    assert_eq!(proposed(" area(-1, h={'a': [None]})").unwrap(), "geo.area(-1, h={'a': [None]})");
    for call in ["remove('a')", "area(open('a'))", "area(1); exit()", "area(f'{exit()}')", "area(1", ""] {
        assert_eq!(proposed(call), None, "{call}");
    }
}

#[test]
fn a_regression_test_is_written_as_its_neighbours_are() {
    let added = |path: &str, source: &str, answer: Result<&Value, &str>| {
        let file = file(path, source);
        let question = file.question(0, &[Value::Text("a\n".to_owned())]);
        let written = String::from_utf8(file.with_test(1, &question, answer)?).unwrap();
        Some(written.strip_prefix(source.trim_end()).unwrap().to_owned())
    };
    let two = Ok(&Value::Int(2));
    assert_eq!(
        added(
            "test_a.py",
            "\u{feff}@mark.parametrize('x', XS)\r\ndef test_a(x, db):\r\n\tassert db.f(x) == 1\r\n",
            two
        ),
        None,
        "the hole that holds `db` came first, so `x` is still needed"
    );
    assert_eq!(
        added(
            "test_a.py",
            "\u{feff}@mark.parametrize('x', XS)\r\ndef test_a(x, db):\r\n\tassert f(x, db) == 1\r\n",
            two
        )
        .unwrap(),
        "\r\n\r\n\r\ndef test_a_chosen_answer(db):\r\n\tassert f(\"a\\n\", db) == 2\r\n"
    );
    assert_eq!(
        added("a.test.js", "for (const x of xs) it(x, () => expect(f(x)).toBe(1));\n", Err("RangeError"))
            .unwrap(),
        "\n\nit(\"gives the chosen answer\", () => {\n  expect(() => { f(\"a\\n\"); }).toThrow();\n});\n"
    );
    for answer in [Value::Object("Cart".to_owned(), Vec::new()), Value::Constant("1; exit()".to_owned())] {
        assert_eq!(added("test_a.py", "def test_a():\n    assert f(1) == g()\n", Ok(&answer)), None);
    }
}

#[test]
fn rounding_and_the_order_of_keys_make_no_difference() {
    let map = |keys: [i64; 2]| Value::Map(keys.map(|key| (Value::Int(key), Value::Float(0.3))).into());
    assert!(map([1, 2]).is_like(&map([2, 1])) && !map([1, 2]).is_like(&map([1, 3])));
    assert!(Value::Float(0.1 + 0.2).is_like(&Value::Float(0.3)) && Value::Int(2).is_like(&Value::Float(2.0)));
    assert!(!Value::Int(i64::MAX).is_like(&Value::Int(i64::MAX - 1)));
    assert!(!Value::List(vec![Value::Null]).is_like(&Value::List(Vec::new())));
}
