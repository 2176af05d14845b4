from fumehood.investigate.inquiry import Done, Inquiry


def vary_bait(inquiry: Inquiry, done: Done) -> None:
    pass
