//! Tests the resolution of C++.

use crate::check;

const HEADER: &str = "namespace shop {
class Cart {
 public:
  int total(int tax = 0) const;
  int total(const char* currency) const;
  struct Line;
};
struct Bill { int total() const; };
}";

#[test]
fn a_method_is_found_through_pointers_containers_and_its_prototype() {
    check(
        "total",
        &[
            ("cart.h", HEADER),
            (
                "cart.cc",
                "namespace shop {
int Cart::total(int tax) const { return 0; } /*def*/
struct Cart::Line { Cart* cart; };
int Cart::total(const char* currency) const { return total() + this->total(1); } /*yes*/
int f(Cart::Line* line) { return line->cart->total(); } /*yes*/
}",
            ),
            (
                "till.cc",
                "using namespace shop;
typedef std::vector<std::unique_ptr<Cart>> Carts;
void a(Carts& carts) { for (auto& cart : carts) cart->total(); carts[0]->total(); } /*yes*/
void b(std::map<int, Cart> carts) { carts.find(1)->second.total(); } /*yes*/
void c() { auto cart = std::make_shared<shop::Cart>(); (*cart).total(2); } /*yes*/
void d(Cart cart, Bill* bill) { cart.total(\"EUR\"); bill->total(); } /*no*/
template <class T> void e(T any) { any.total(); } /*maybe*/
template <class T> void g(T any) { any.total(1, 2); } /*no*/
struct CartTest { Cart cart_; };
TEST_F(CartTest, Adds) { cart_.total(); } /*yes*/",
            ),
        ],
    );
}

#[test]
fn a_function_of_one_file_is_not_that_of_another() {
    check(
        "seed",
        &[
            (
                "a.cc",
                "struct Random { Random(int); };
static int seed() { return 1; } /*def*/
void f() { Random random(seed()); } /*yes*/",
            ),
            ("b.cc", "namespace { int seed() { return 2; } }\nint g() { return seed(); } /*no*/"),
            ("c.cc", "int h(Engine engine) { return engine.seed() + seed(); } /*no*/"),
        ],
    );
}

#[test]
fn overloads_that_differ_only_in_const_are_possible() {
    let source = "struct Box {
  int* get(); /*def*/
  const int* get() const;
};
void f(Box box) { box.get(); } /*maybe*/";
    check("get", &[("box.cc", source)]);
}

#[test]
fn a_call_in_a_macro_that_stands_for_catch_is_found() {
    let source = "int describe() { return 1; } /*def*/
void f() {
  MY_TRY { work(); } MY_CATCH(Failure const&) {
    report().failed(describe()); /*yes*/
  }
}";
    check("describe", &[("a.cc", source)]);
}

#[test]
fn a_constrained_template_may_not_be_chosen() {
    let source = "struct Text { Text(const char*); };
void write(Text text) {} /*def*/
template <class T, class = std::enable_if_t<is_number<T>>> void write(T number) {}
void f() { write(\"a\"); } /*maybe*/";
    check("write", &[("a.cc", source)]);
}

#[test]
fn a_leading_scope_operator_skips_the_class() {
    let source = "void warn(int code) {} /*def*/
struct Printer {
  void warn(int code) {
    ::warn(code); /*yes*/
    warn(code); /*no*/
  }
};
";
    check("warn", &[("printer.cc", source)]);
}

#[test]
fn a_test_does_not_hide_the_function_that_it_is_named_after() {
    let source = "int Split(int text) { return 0; } /*def*/
TEST(TextTest, Split) {
  Split(1); /*yes*/
}
";
    check("Split", &[("text_test.cc", source)]);
}
