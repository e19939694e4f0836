//! Tests that cycles and very long chains end, and leave the call possible.

use crate::check;

#[test]
fn a_chain_that_is_too_long_to_follow_is_possible() {
    let steps: String =
        (0..2000).map(|step| format!("def step{step}(): return step{}()\n", step + 1)).collect();
    let source = format!(
        "class Cart:\n    def pay(self): pass  # /*def*/\n{steps}def step2000(): return Cart()\nstep0().pay()  # /*maybe*/\nstep1990().pay()  # /*yes*/"
    );
    check("pay", &[("cart.py", &source)]);
}

#[test]
fn types_that_refer_to_themselves_or_keep_growing_end() {
    let source = format!(
        "class Cart {{\n  pay() {{}} /*def*/\n}}
        type A = B; type B = A; class C extends D {{}} class D extends C {{}}
        type Deep<T> = {{ next: Deep<[T, T]> }}
        class Pair<T> {{ twice(): Pair<Map<T, T>> {{}} }}
        function f(a: A, c: C) {{ a.pay(); c.pay() }} /*maybe*/
        function g(deep: Deep<Cart>) {{ deep{}.pay() }} /*maybe*/
        function h(pair: Pair<Cart>) {{ pair{}.pay() }} /*maybe*/",
        ".next".repeat(40),
        ".twice()".repeat(40),
    );
    check("pay", &[("cart.ts", &source)]);
}

#[test]
fn manifests_that_are_nested_deeply_or_extend_themselves_are_ignored() {
    let nested = "[".repeat(100_000);
    check(
        "weigh",
        &[
            ("a/tsconfig.json", r#"{"extends": ["./tsconfig.json", "./tsconfig.json"]}"#),
            ("b/tsconfig.json", &nested),
            ("b/package.json", &nested),
            ("a/weigh.ts", "export function weigh() {} /*def*/"),
            ("a/use.ts", "import { weigh } from 'scales'\nweigh() /*maybe*/"),
        ],
    );
    check(
        "weigh",
        &[
            ("Cargo.toml", &format!("a = {nested}")),
            (
                "src/lib.rs",
                "pub fn weigh() {} /*def*/\nfn f() { crate::weigh(); shop::weigh() } /*yes*/",
            ),
        ],
    );
}
