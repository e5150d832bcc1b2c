from dot_reflex.conformance import AdapterSuite
from dot_reflex.conformance._drivers.pydantic_ai import PydanticAiDriver


class TestPydanticAi(AdapterSuite):
    driver = PydanticAiDriver
