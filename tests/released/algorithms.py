"""What scripts and saved models rely on in a Processing algorithm. Runs inside QGIS."""

from qgis.core import Qgis


def describe_parameter(parameter):
    facts = {
        "type": parameter.type(),
        "default": parameter.defaultValue(),
        "optional": bool(parameter.flags() & Qgis.ProcessingParameterFlag.Optional),
    }
    if parameter.type() == "number":
        whole = parameter.dataType() == Qgis.ProcessingNumberParameterType.Integer
        facts |= {"whole": whole, "range": [parameter.minimum(), parameter.maximum()]}
    elif parameter.type() == "enum":
        facts |= {
            "options": parameter.options(),
            "several": parameter.allowMultiple(),
            "by_name": parameter.usesStaticStrings(),
        }
    elif parameter.type() == "matrix":
        facts["columns"] = len(parameter.headers())
    elif parameter.isDestination():
        facts |= {"extension": parameter.defaultFileExtension(), "created": parameter.createByDefault()}
    elif hasattr(parameter, "dataTypes"):
        facts["layers"] = sorted(map(int, parameter.dataTypes()))
    return facts


def describe(algorithm):
    return {
        "parameters": {p.name(): describe_parameter(p) for p in algorithm.parameterDefinitions()},
        "outputs": {output.name(): output.type() for output in algorithm.outputDefinitions()},
    }
