//! Tests the resolution of Python.

use crate::check;

#[test]
fn receivers_are_followed_through_annotations_and_statements() {
    let source = "from typing import Callable, Generic, Optional, TypeVar
T = TypeVar('T')
class Cart:
    def append(self, item): pass  # /*def*/
    def __enter__(self) -> 'Cart': return self
    @classmethod
    def empty(cls): return cls()
class Box(Generic[T]):
    def get(self) -> T: ...
class Till:
    def __init__(self): self.late = None
    def open(self): self.late = Cart()
    @property
    def cart(self) -> Optional[Cart]: ...
    def f(self): self.cart.append(1); self.late.append(1)  # /*yes*/
def each(action: Callable[[Cart], None]): ...
def a(carts: 'dict[str, list[Cart]] | None'):
    for name, group in carts.items(): group[0].append(1)  # /*yes*/
def b(box: Box[Cart], flag):
    cart = box.get() if flag else Cart.empty()
    cart.append(1)  # /*yes*/
    cart = []
    cart.append(1)  # /*no*/
def c(thing):
    with Cart() as cart: cart.append(1)  # /*yes*/
    each(lambda cart: cart.append(1))  # /*yes*/
    if isinstance(thing, Cart): thing.append(1)  # /*yes*/
    thing.append(1)  # /*maybe*/
    thing.append(1, 2, 3)  # /*no*/
    thing.append(other=1)  # /*no*/";
    check("append", &[("cart.py", source)]);
}

#[test]
fn a_mixin_and_a_protocol_may_reach_an_unrelated_class() {
    let source = "from typing import Protocol
class Cart:
    def total(self): pass  # /*def*/
class Priced(Protocol):
    def total(self): ...
class Bill:
    def total(self): pass
class Mixin:
    def f(self): self.total()  # /*maybe*/
def a(priced: Priced): priced.total()  # /*maybe*/
def b(bill: Bill): bill.total()  # /*no*/";
    check("total", &[("cart.py", source)]);
}

#[test]
fn pyproject_names_source_roots_and_dependencies() {
    let files = |mark: &'static str, manifest: &'static str| {
        [
            ("app/pyproject.toml", manifest),
            ("app/lib/tax.py", "def rate(): pass  # /*def*/"),
            ("app/tests/test_tax.py", mark),
        ]
    };
    check(
        "rate",
        &files(
            "import tax\ntax.rate()  # /*yes*/",
            "[tool.setuptools.packages.find]\nwhere = ['lib']",
        ),
    );
    check(
        "rate",
        &files("import tax\ntax.rate()  # /*no*/", "[project]\ndependencies = ['Tax>=1']"),
    );
    check("rate", &files("import tax\ntax.rate()  # /*maybe*/", "not a manifest"));
}

#[test]
fn a_local_function_may_be_defined_in_each_branch() {
    let source = "def walk(is_directed):
    if is_directed:
        def edges(node): pass
    else:
        def edges(node): pass  # /*def*/
    return edges(1)  # /*yes*/
";
    check("edges", &[("walk.py", source)]);
}

#[test]
fn an_assignment_in_a_loop_reaches_the_next_round() {
    let source = "class First:
    def run(self): pass
class Second:
    def run(self): pass  # /*def*/
def each(items):
    step = First()
    step.run()  # /*no*/
    for item in items:
        step.run()  # /*yes*/
        step = Second()
";
    check("run", &[("steps.py", source)]);
}
