//! Tests the resolution of Go.

use crate::check;

#[test]
fn receivers_are_followed_through_slices_maps_tuples_and_switches() {
    let source = "package shop
import \"bytes\"
type Cart struct{}
func (*Cart) String() string { return \"\" } /*def*/
type Gift struct{ *Cart }
type Carts []*Cart
type Box[T any] struct{ held T }
func (box Box[T]) Get() T { return box.held }
func open() (int, *Cart, error) { return 0, nil, nil }
func a(carts Carts) { for _, cart := range carts { cart.String() }; carts[0].String() } /*yes*/
func b(carts map[string]Gift) { gift, _ := carts[\"\"]; gift.String(); gift.Cart.String() } /*yes*/
func c() { _, cart, _ := open(); cart.String() } /*yes*/
func d(any any) { switch cart := any.(type) { case *Cart: cart.String() } } /*yes*/
func e(box Box[*Cart]) { box.Get().String() } /*yes*/
func f(buffer *bytes.Buffer) { buffer.String(); bytes.NewBuffer(nil).String() } /*no*/";
    check("String", &[("cart.go", source)]);
}

#[test]
fn an_interface_reaches_only_the_types_that_have_all_its_methods() {
    let source = "package shop
import (\"io\"; \"net\")
type Till struct{}
func (Till) Close() error { return nil } /*def*/
type Closer interface{ Close() error }
type Door interface { Close() error; Open() }
func a(own Closer, standard io.Closer) { own.Close(); standard.Close() } /*maybe*/
func b(door Door, connection net.Conn) { door.Close(); connection.Close() } /*no*/";
    check("Close", &[("till.go", source)]);
}

#[test]
fn go_mod_decides_which_directory_an_import_names() {
    let calls = |package: &str, mark: &str| {
        format!("package main\nimport \"{package}\"\nfunc f() {{ http.Get() }} /*{mark}*/")
    };
    check(
        "Get",
        &[
            ("go.mod", "module example.test/shop/v2\nrequire (\n\texample.test/web v1.0.0\n)"),
            ("http/get.go", "package http\nfunc Get() {} /*def*/"),
            ("a/a.go", &calls("example.test/shop/v2/http", "yes")),
            ("b/b.go", &calls("net/http", "no")),
            ("c/c.go", &calls("example.test/web/http", "no")),
        ],
    );
}

#[test]
fn a_call_with_type_arguments_is_a_call() {
    let source = "package shop
func Weigh[T any](item T) int { return 1 } /*def*/
func a() { n := Weigh[int](1); print(n) } /*yes*/
func b() { Weigh[[]string](nil) } /*yes*/";
    check("Weigh", &[("weigh.go", source)]);
}

#[test]
fn an_unexported_method_is_not_called_from_another_package_or_language() {
    check(
        "log",
        &[
            (
                "a/a.go",
                "package a\ntype head struct{}\nfunc (head) log() {} /*def*/\nfunc f() { unknown().log() } /*maybe*/",
            ),
            ("b/b.go", "package b\nfunc f() { unknown().log() } /*no*/"),
            ("c.js", "scale().log() /*no*/"),
        ],
    );
}

#[test]
fn a_method_may_implement_an_interface_in_a_type_that_embeds_its_own() {
    let source = "package store
type Store interface { Read() int; Write(size int) }
type Unrelated interface { Read() int; Seek() }
type Reader struct{}
func (reader *Reader) Read() int { return 1 } /*def*/
type Writer struct{}
func (writer *Writer) Write(size int) {}
type Both struct { Reader; Writer }
func load(store Store, other Unrelated) {
    store.Read() /*maybe*/
    other.Read() /*no*/
}
";
    check("Read", &[("store.go", source)]);
}
