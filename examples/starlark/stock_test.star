# gcc -g stock.c -o stock && dbg script stock_test.star ./stock

DELIVERY = "nut 30\nbolt 12\n"

def test_each_part_is_received():
    s = debug(args[0], stdin = DELIVERY)
    s.breakpoint("receive", condition = "part->count < 20")
    assert_eq(s.run().reason, "breakpoint")
    assert_eq(s.eval("part")["name"].value, "bolt")
    assert_eq([f.function for f in s.frames()][:2], ["receive", "main"])
    assert_eq(s.resume().exit_code, 0)
    assert_eq(s.stdout, "42 in stock\n")

def test_a_negative_total_is_a_failure():
    s = debug(args[0], stdin = DELIVERY)
    s.breakpoint("receive", one_shot = True)
    s.run()
    s.eval("total = -100")
    assert_eq(s.resume().exit_code, 1)
