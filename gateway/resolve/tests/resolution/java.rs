//! Tests the resolution of Java.

use crate::check;

#[test]
fn receivers_are_followed_through_containers_lambdas_and_bounds() {
    let source = "import java.util.*;
class Cart {
  void pay() {} /*def*/
  class Line { void f() { Cart.this.pay(); } } /*yes*/
  static class Box<T extends Cart> { T held; void f() { held.pay(); } } /*yes*/
  void a(Map<String, List<Cart>> carts) { carts.get(\"\").get(0).pay(); } /*yes*/
  void b(Map<String, Cart> carts) { for (var entry : carts.entrySet()) entry.getValue().pay(); } /*yes*/
  void c(List<Order> orders) { orders.stream().map(order -> order.cart()).forEach(cart -> cart.pay()); } /*yes*/
  void d(Cart[] carts, Object any) { carts[0].pay(); if (any instanceof Cart cart) cart.pay(); } /*yes*/
  void e(List<Cart> carts) { carts.forEach(Cart::pay); } /*yes*/
  void g(Bill bill, Payable payable, String text) { bill.pay(); payable.pay(); text.pay(); } /*no*/
  void h() { unknown().pay(); } /*maybe*/
  void i() { unknown().pay(1); } /*no*/
}
record Order(Cart cart) {}
class Bill { void pay() {} }
interface Payable { void pay(); }";
    check("pay", &[("Cart.java", source)]);
}

#[test]
fn overloads_are_told_apart_by_count_and_type() {
    let source = "class Cart {
  void add(long id) {} /*def*/
  void add(long id, int count) {}
  void add(String name) {}
  void add(Object... items) {}
  void a(int id, Long boxed) { add(id); add(1 + 2L); add(boxed); } /*yes*/
  void b(Cart cart) { add(1, 2); add(\"a\" + 1); add(cart); add(); } /*no*/
  void c() { add(unknown()); } /*maybe*/
}";
    check("add", &[("Cart.java", source)]);
}

#[test]
fn an_override_is_possible_through_its_supertypes_only() {
    let source = "abstract class Base { abstract void run(); }
class Job extends Base implements java.lang.Runnable {
  public void run() {} /*def*/
}
class Other extends Base { void run() {} }
class Use {
  static Base anonymous = new Base() { void run() {} };
  void a(Base base, Runnable task) { base.run(); task.run(); anonymous.run(); } /*maybe*/
  void b(Other other) { other.run(); new Other().run(); } /*no*/
}";
    check("run", &[("Job.java", source)]);
}

#[test]
fn constructors_are_overloads_too() {
    let source = "class Cart {
  Cart(int size) {} /*def*/
  Cart() { this(1); } /*yes*/
  static Cart a() { return new Cart(2); } /*yes*/
  static Cart b() { return new Cart(); } /*no*/
}
class Gift extends Cart { Gift() { super(3); } } /*yes*/";
    check("Cart", &[("Cart.java", source)]);
}

#[test]
fn what_is_not_visible_or_is_in_another_language_is_left_out() {
    check(
        "total",
        &[
            ("a/Cart.java", "package a; public class Cart { int total() { return 0; } } /*def*/"),
            ("a/Till.java", "package a; class Till { void f() { unknown().total(); } } /*maybe*/"),
            ("b/Till.java", "package b; class Till { void f() { unknown().total(); } } /*no*/"),
            ("till.py", "thing.total() # /*no*/"),
        ],
    );
}

#[test]
fn a_call_on_an_enum_constant_names_the_method_of_the_enum() {
    let source = "enum Rate {
  FLAT { int due() { return 1; } };
  abstract int due(); /*def*/
  static int flat() { return Rate.FLAT.due(); } /*yes*/
}
";
    check("due", &[("Rate.java", source)]);
}

#[test]
fn a_subclass_may_implement_an_interface_with_an_inherited_method() {
    let source = "interface Shape { int area(); }
interface Room { int area(); }
class Base { public int area() { return 1; } } /*def*/
class Square extends Base implements Shape {}
class Plan {
  int of(Shape shape) { return shape.area(); } /*maybe*/
  int of(Room room) { return room.area(); } /*no*/
}
";
    check("area", &[("Plan.java", source)]);
}

#[test]
fn no_number_widens_to_a_character() {
    let source = "class Cell {
  void set(int value) {} /*def*/
  void set(char value) {}
  void fill(short small, char letter) {
    set(small); /*yes*/
    set(-letter); /*yes*/
    set(letter); /*no*/
  }
}
";
    check("set", &[("Cell.java", source)]);
}

#[test]
fn an_enum_constant_calls_a_constructor() {
    let source = "enum Coin {
  PENNY(1), /*yes*/
  TOKEN; /*no*/
  Coin(int value) {} /*def*/
  Coin() {}
}
";
    check("Coin", &[("Coin.java", source)]);
}
