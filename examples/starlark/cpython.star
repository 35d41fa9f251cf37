# Shows CPython 3.11's ints, strings and lists as Python would.
# Load it from ~/.dbginit:  command script import /path/to/cpython.star

DIGIT_BITS = 30
MOST_ITEMS = 20

def as_object(pointer, type_name):
    return pointer.cast(type_name + " *").deref()

def show_int(s, pointer):
    number = as_object(pointer, "PyLongObject")
    size = number["ob_base"]["ob_size"].value
    total = 0
    for i in range(abs(size)):
        total += number["ob_digit"][i].value << (DIGIT_BITS * i)
    return str(-total if size < 0 else total)

def show_str(s, pointer):
    header = as_object(pointer, "PyASCIIObject")
    state = header["state"]
    if not state["compact"].value:
        return None

    # The characters follow the header, which is longer if any is not ASCII.
    start = pointer.cast("PyASCIIObject *" if state["ascii"].value else "PyCompactUnicodeObject *")[1].address
    width = state["kind"].value
    data = list(s.read_memory(start, min(header["length"].value, 200) * width).elems())
    text = ""
    for at in range(0, len(data), width):
        code = 0
        for i in range(width):
            code |= data[at + i] << (8 * i)
        text += chr(code)
    return "'" + text + "'"

def show_list(s, pointer):
    items = as_object(pointer, "PyListObject")
    size = items["ob_base"]["ob_size"].value
    shown = [show_item(s, items["ob_item"][i]) for i in range(min(size, MOST_ITEMS))]
    return "[" + ", ".join(shown + ["..."] * int(size > MOST_ITEMS)) + "]"

def type_name(pointer):
    return pointer["ob_type"]["tp_name"].value

def show_item(s, pointer):
    show = {"int": show_int, "str": show_str}.get(type_name(pointer))
    return show and show(s, pointer) or "<%s>" % type_name(pointer)

def summary(s, pointer):
    if not pointer.value:
        return None
    return show_list(s, pointer) if type_name(pointer) == "list" else show_item(s, pointer)

add_summary("PyObject *", summary)
