from fumehood.investigate.inquiry import Done, Inquiry


def visit_worlds(inquiry: Inquiry, done: Done) -> list[Done]:
    return []
