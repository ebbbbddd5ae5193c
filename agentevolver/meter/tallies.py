"""What this process has asked of models, for Prometheus."""

from agentevolver.gateway import Tally

from .types import Measurement


class RequestTallies:
    """They are labelled by purpose. The names of models and users are people's text, and so are not."""

    def __init__(self) -> None:
        self._requests = Tally("model_requests", "Requests to models.", ("purpose", "outcome"))
        self._tokens = Tally("model_tokens", "Tokens that models have used.", ("purpose", "direction"))
        self._cost = Tally("model_cost_usd", "What models have cost.", ("purpose",))
        self.all = (self._requests, self._tokens, self._cost)

    def count(self, measured: Measurement) -> None:
        purpose, usage = measured.charge.account.purpose, measured.charge.usage
        self._requests.values[purpose, "answered" if measured.charge.answered else "unanswered"] += 1
        self._tokens.values[purpose, "input"] += usage.input_tokens
        self._tokens.values[purpose, "output"] += usage.output_tokens
        self._cost.values[purpose,] += usage.cost_usd or 0
