//! Tests the resolution of Rust.

use crate::check;

#[test]
fn receivers_are_followed_through_wrappers_patterns_and_closures() {
    let source = "use std::collections::HashMap;
use std::sync::{Arc, Mutex};
pub struct Cart;
impl Cart { pub fn union(&self) -> bool { true } } /*def*/
enum Slot { Full(Cart), Named { cart: Cart } }
struct Pair(u8, Cart);
fn open() -> std::io::Result<Option<Cart>> { loop {} }
fn a() -> Option<bool> { Some(open().unwrap()?.union()) } /*yes*/
fn b(carts: Arc<Mutex<Vec<Cart>>>) { for cart in carts.lock().unwrap().iter() { cart.union(); } } /*yes*/
fn c(carts: HashMap<u8, Cart>) { carts.iter().enumerate().for_each(|(_, (_, cart))| { cart.union(); }); } /*yes*/
fn d(slot: Slot) { match slot { Slot::Full(cart) => cart.union(), Slot::Named { cart } => !cart.union() }; } /*yes*/
fn e(pair: &Pair) { if let Ok(Some(cart)) = open() { cart.union(); }; pair.1.union(); } /*yes*/
fn f(carts: &[Cart]) { assert!(carts[0].union() && carts.first().unwrap().union()); } /*yes*/
fn g(cart: Cart) { check!(|cart: Pair| { cart.union() }); } /*no*/
fn h(cart: Cart) { check!(items.any(|cart| cart.union())); } /*maybe*/
fn j() { let carts: Vec<_> = unknown(); carts[0].union(); } /*maybe*/
fn i(set: std::collections::BTreeSet<Cart>) { set.union(&set); } /*no*/";
    check("union", &[("src/lib.rs", source)]);
}

#[test]
fn a_trait_method_is_resolved_through_bounds_and_implementations() {
    let source = "pub trait Priced { fn total(&self) -> u8 { 0 } } /*def*/
struct Cart<T>(T);
impl<T> Priced for Cart<T> {}
struct Bill;
impl Bill { fn total(&self) {} }
fn a<P>(priced: P) where P: Priced { priced.total(); P::total(&priced); } /*yes*/
fn b(priced: Box<dyn Priced>, cart: Cart<u8>) { priced.total(); cart.total(); } /*yes*/
fn c(bill: Bill) { bill.total(); } /*no*/";
    check("total", &[("src/lib.rs", source)]);
}

#[test]
fn implementations_of_one_trait_are_told_apart() {
    let source = "pub struct Cart;
impl From<u8> for Cart { fn from(_: u8) -> Cart { Cart } } /*def*/
impl From<bool> for Cart { fn from(_: bool) -> Cart { Cart } }
fn a(size: u8) { Cart::from(size); Cart::from(1); } /*yes*/
fn b() { Cart::from(true); String::from(1); } /*no*/
fn c() { Cart::from(unknown()); } /*maybe*/";
    check("from", &[("src/lib.rs", source)]);
}

#[test]
fn default_takes_its_type_from_its_context() {
    let source = "pub struct Cart;
impl Default for Cart { fn default() -> Cart { Cart } } /*def*/
#[derive(Default)] struct Till { cart: Cart, count: u8 }
fn a() -> Vec<Cart> { vec![Cart::default()] } /*yes*/
fn b() { Till { cart: Default::default(), count: 1 }; } /*yes*/
fn c() { Till { cart: Cart, count: Default::default() }; Till::default(); u32::default(); } /*no*/
fn d() { unknown(Default::default()); } /*maybe*/";
    check("default", &[("src/lib.rs", source)]);
}

#[test]
fn cargo_toml_names_crates_and_their_roots() {
    check(
        "open",
        &[
            ("core/Cargo.toml", "[package]\nname = 'shop-core'\n[lib]\npath = 'core.rs'"),
            ("core/core.rs", "pub mod till;"),
            ("core/till.rs", "pub fn open() {} /*def*/\nfn f() { crate::till::open() } /*yes*/"),
            ("a/Cargo.toml", "[dependencies]\nshop = { package = 'shop-core', path = '../core' }"),
            ("a/src/main.rs", "fn main() { shop::till::open() } /*yes*/"),
            ("b/Cargo.toml", "[dependencies]\nshop-core = '1'"),
            ("b/src/main.rs", "fn main() { shop_core::till::open() } /*no*/"),
            ("b/open.c", "void f(void) { open(); } /*no*/"),
        ],
    );
}

#[test]
fn an_overloaded_operator_may_yield_another_type() {
    let source = "struct Request;
struct Response;
impl Request { fn text(&self) {} }
impl Response { fn text(&self) {} } /*def*/
impl IntoFuture for Request { type Output = Response; fn into_future(self) -> Pending { loop {} } }
async fn send(request: Request, other: Request) {
    request.await.text(); /*maybe*/
    (-other).text(); /*maybe*/
}
";
    check("text", &[("src/lib.rs", source)]);
}

#[test]
fn a_closure_in_a_macro_has_typed_parameters() {
    let source = "struct Cart;
impl Cart { fn due(&self) -> u32 { 0 } } /*def*/
fn find<T: Any>() -> Option<T> { None }
fn test(cart: Option<Cart>, name: Option<String>) {
    assert_eq!(cart.map(|cart| cart.due()), None); /*yes*/
    assert_eq!(find::<Cart>().map(|cart| cart.due()), None); /*yes*/
    assert!(name.is_some_and(|name| name.len() > 1 || name.due())); /*no*/
}
";
    check("due", &[("src/lib.rs", source)]);
}
