//! Tests the resolution of JavaScript and TypeScript.

use crate::check;

#[test]
fn receivers_are_followed_through_types_callbacks_and_destructuring() {
    let source = "export class Cart {
  sort() {} /*def*/
  copy(): this { return this }
}
type Box<T> = { held: T }
function each(action: (cart: Cart) => void) {}
const open = async () => new Cart()
class Till { get cart(): Cart | null { return null } f() { this.cart?.copy().sort() } } /*yes*/
each((cart) => cart.sort()) /*yes*/
function a(carts: Map<string, Cart[]>) { for (const [, [cart]] of carts) cart.sort() } /*yes*/
function b({ held: cart }: Box<Cart>, either: Cart | string) { cart.sort(); either.sort() } /*yes*/
async function c() { (await open()).sort() } /*yes*/
function d(any: unknown) { if (any instanceof Cart) any.sort() } /*yes*/
function e(carts: Cart[]) { carts.filter(Boolean).sort() } /*no*/
function f(any) { any.sort() } /*maybe*/";
    check("sort", &[("cart.ts", source)]);
}

#[test]
fn a_function_that_its_module_keeps_to_itself_has_no_other_callers() {
    check(
        "sort",
        &[
            (
                "a.ts",
                "function sort() {} /*def*/\nexport function f(any) { sort.call(null) } /*yes*/",
            ),
            ("b.ts", "export function g(any) { any.sort(); sort() } /*no*/"),
        ],
    );
}

#[test]
fn an_interface_may_reach_a_class_that_does_not_name_it() {
    let source = "class Cart {
  total() {} /*def*/
}
interface Priced { total(): void }
interface Taxed { total(): void; tax(): void }
function a(priced: Priced) { priced.total() } /*maybe*/
function b(taxed: Taxed) { taxed.total() } /*no*/";
    check("total", &[("cart.ts", source)]);
}

fn import(specifier: &str, mark: &str) -> String {
    format!("import {{ weigh }} from '{specifier}'\nweigh() /*{mark}*/")
}

#[test]
fn tsconfig_maps_specifiers_through_extends() {
    check(
        "weigh",
        &[
            (
                "base.json",
                "{ // A comment.\n\"compilerOptions\": { \"paths\": { \"scales/*\": [\"lib/tools/*\"], } } }",
            ),
            ("web/tsconfig.json", r#"{"extends": "../base"}"#),
            ("lib/tools/weigh.ts", "export function weigh() {} /*def*/"),
            ("web/a.ts", &import("scales/weigh", "yes")),
        ],
    );
}

#[test]
fn a_workspace_package_is_found_by_its_name_and_its_exports() {
    let exports =
        r#"{"name": "@shop/scales", "exports": {"./*": {"import": "./dist/esm/tools/*.js"}}}"#;
    check(
        "weigh",
        &[
            ("package.json", r#"{"workspaces": ["packages/*"], "dependencies": {"react": "19"}}"#),
            ("packages/react/package.json", exports),
            ("packages/react/src/tools/heavy.ts", "export function weigh() {} /*def*/"),
            ("packages/react/src/index.ts", "export * from './tools/heavy'"),
            ("web/a.ts", &import("@shop/scales/heavy", "yes")),
            ("web/b.ts", &import("@shop/scales", "yes")),
            ("web/c.ts", &import("react", "no")),
            ("web/d.ts", &import("undeclared", "maybe")),
        ],
    );
}

#[test]
fn generic_call_signatures_without_semicolons_lose_no_definition() {
    let source = "export interface Route {
  <A>(first: A): Promise<A>

  // Takes two handlers.
  <
    A,
    B extends A = A,
  >(first: A, second: B): Promise<B>
}
export abstract class Event {
  abstract respond(): void /*def*/
}
export const answer = (event: Event) => event.respond() /*yes*/
";
    check("respond", &[("route.ts", source)]);
}

#[test]
fn a_javascript_variable_has_every_value_that_is_assigned_to_it() {
    let source = "class First { run() {} }
class Second { run() {} } /*def*/
function reassigned(flag) {
  let step = new First()
  if (flag) { step = new Second() }
  step.run() /*yes*/
}
function hoisted(flag) {
  var step = new First()
  if (flag) { var step = new Second() }
  step.run() /*yes*/
}
function unchanged() {
  let step = new First()
  step.run() /*no*/
}
";
    check("run", &[("steps.js", source)]);
}
