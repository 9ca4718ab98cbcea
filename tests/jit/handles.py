"""What the tests of finalizers open and close."""


class Handle:
    def __init__(self, name="handle"):
        self.name, self.is_open, self.pending = name, True, []

    def write(self, x):
        self.pending.append(x)
        return x * len(self.pending) if self.is_open else x * 0

    def close(self):
        self.is_open = False
        while self.pending:
            self.pending.pop()


class Careful(Handle):
    def __del__(self):
        if self.is_open:
            print("left open")
