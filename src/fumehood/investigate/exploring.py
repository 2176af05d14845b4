from fumehood.investigate.inquiry import Done, Inquiry


def explore(inquiry: Inquiry, done: Done) -> list[Done]:
    return []
