// decree map, run as a user runs it.

package main

import "testing"

func withShop(t testing.TB) *sandbox {
	s := newSandbox(t)
	s.write("go.mod", "module shop\n")
	s.write("AGENTS.md", "Run the tests.\n")
	s.write("cart/cart.go", "package cart\n\n// Total adds up the prices.\nfunc Total(prices []int) int {\n\treturn 0\n}\n\nfunc ApplyDiscount(code string) {\n}\n")
	s.write("cart/cart_test.go", "package cart\n\nfunc TestApplyDiscount() {}\n")
	s.write("user/login.go", "package user\n\nfunc Login(name string) {\n}\n")
	return s
}

func TestMapShowsTheCodeOfARequest(t *testing.T) {
	s := withShop(t)
	s.run("", "map", "-m", "Discounts are applied twice").want(0, "AGENTS.md", "cart/cart.go (tests: cart/cart_test.go)", "8: func ApplyDiscount(code string)").lacks("login.go")
	wantEqual(t, s.run("Logins fail", "map", "--files", "1", "-").want(0).stdout, "user/login.go\n")
}
