// The spillwatch payload codec, for The Things Stack and ChirpStack v4.
// docs/payloads.md describes the fields. It is ES5.1, which both servers run.

/* exported decodeUplink, encodeDownlink, decodeDownlink */

// An alert carries a hash of the substance's name. List the names that your models use, in any
// order. Case, spaces, _ and - make no difference.
var SUBSTANCES = [
  "ACETIC_ACID",
  "ACETONE",
  "AMMONIA",
  "DISH_WASH_DETERGENT",
  "ETHANOL",
  "FORMIC_ACID",
  "HYDROCHLORIC_ACID",
  "HYDROGEN_PEROXIDE",
  "NELSEN",
  "PHOSPHORIC_ACID",
  "POTABLE_WATER",
  "POTASSIUM_NITRATE",
  "SODIUM_CHLORIDE",
  "SODIUM_HYPOCHLORITE",
  "SULPHURIC_ACID",
  "SYNTHETIC_WASTE_WATER",
  "WASH_MACHINE_DETERGENT",
];

/**
 * @typedef {Record<string, unknown>} Fields
 * @typedef {{bytes: number[], fPort: number, recvTime?: Date}} Frame
 * @typedef {{data?: Fields, bytes?: number[], fPort?: number, warnings?: string[], errors?: string[]}} Result
 * @typedef {(bits: number) => number} Take Reads the next bits of a payload.
 * @typedef {{name: string, bytes: number, least: number, most: number, steps: number}} Argument
 *   Sent as a whole number of `steps` to the unit. 0 is allowed as well as `least` to `most`.
 */

var ALERT_PORT = 1;
var HEARTBEAT_PORT = 2;
var EMPTY_PORT = 3;
var COMMAND_PORT = 10;

var ALERT_BYTES = 11;
var HEARTBEAT_BYTES = 4;
var STATE_BYTES = 7;
var SERIAL_BYTES = 4;
var MAX_SERIAL = 0xffffffff;
var NO_PERCENT = 127;

var PHASES = ["raised", "named", "closed"];
var CAUSES = ["spill", "limit"];
var FAULTS = ["dead", "stuck", "saturated", "dry"];

var NODE = { name: "node", bytes: 1, least: 1, most: 63, steps: 1 };

/** @type {Record<string, Argument[]>} */
var ARGUMENTS = {
  heartbeat_every: [{ name: "minutes", bytes: 2, least: 5, most: 1440, steps: 1 }],
  sensitivity: [NODE, { name: "sensitivity", bytes: 1, least: 0.1, most: 10, steps: 10 }],
  maintenance: [NODE, { name: "minutes", bytes: 1, least: 1, most: 60, steps: 1 }],
  rebaseline: [NODE],
  connect: [],
};
// In the order of their codes, from 1.
var COMMANDS = ["heartbeat_every", "sensitivity", "maintenance", "rebaseline", "connect"];

/** @param {Frame} input */
function decodeUplink(input) {
  return attempt(function (warnings) {
    switch (input.fPort) {
      case ALERT_PORT:
        return { data: { type: "alerts", alerts: readAlerts(input, warnings) } };
      case HEARTBEAT_PORT:
        return { data: readHeartbeat(input.bytes, warnings) };
      case EMPTY_PORT:
        expectLength(input.bytes, input.bytes.length === 0, "port 3 carries no bytes");
        return { data: { type: "empty" } };
      default:
        throw new Error("spillwatch sends nothing on port " + input.fPort);
    }
  });
}

/** @param {{data?: Fields}} input */
function encodeDownlink(input) {
  return attempt(function () {
    var data = input.data || {};
    var index = typeof data.command === "string" ? COMMANDS.indexOf(data.command) : -1;
    if (index < 0) {
      throw new Error("command must be one of " + COMMANDS.join(", "));
    }
    var takes = ARGUMENTS[COMMANDS[index]];
    refuseOtherFields(data, takes);
    var bytes = bigEndian(checkedSerial(data.serial), SERIAL_BYTES).concat(index + 1);
    takes.forEach(function (argument) {
      var value = argument === NODE && data.node === undefined ? 0 : data[argument.name];
      bytes = bytes.concat(bigEndian(checkedSteps(argument, value), argument.bytes));
    });
    return { bytes: bytes, fPort: COMMAND_PORT };
  });
}

/** @param {Frame} input */
function decodeDownlink(input) {
  return attempt(function () {
    if (input.fPort !== COMMAND_PORT) {
      throw new Error("commands go to port " + COMMAND_PORT + ", not " + input.fPort);
    }
    expectLength(input.bytes, input.bytes.length > SERIAL_BYTES, "a command has at least 5 bytes");
    var take = reader(input.bytes);
    var serial = take(8 * SERIAL_BYTES);
    var command = COMMANDS[within("command", take(8), 1, COMMANDS.length) - 1];
    var length = ARGUMENTS[command].reduce(function (sum, argument) {
      return sum + argument.bytes;
    }, SERIAL_BYTES + 1);
    expectLength(input.bytes, input.bytes.length === length, command + " has " + length + " bytes");

    /** @type {Fields} */
    var data = { serial: serial, command: command };
    ARGUMENTS[command].forEach(function (argument) {
      var value = take(8 * argument.bytes) / argument.steps;
      if (checkedSteps(argument, value) !== 0 || argument !== NODE) {
        data[argument.name] = value;
      }
    });
    return { data: data };
  });
}

// Uplinks

/** @param {Frame} frame @param {string[]} warnings */
function readAlerts(frame, warnings) {
  var count = frame.bytes.length / ALERT_BYTES;
  expectLength(frame.bytes, count > 0 && count % 1 === 0, "alerts have 11 bytes each");
  var take = reader(frame.bytes);
  var alerts = [];
  while (alerts.length < count) {
    var alert = readState(take, warnings);
    alert.revision = take(4);
    var confidence = readPercent(take, "confidence");
    if (confidence !== NO_PERCENT) {
      alert.confidence = confidence / 100;
    }
    alert.peak_strength = readScaled(take, 4, 4) / 10;
    var age = readScaled(take, 4, 9);
    alert.age_s = age;
    // Older releases of The Things Stack do not pass the time.
    if (frame.recvTime) {
      alert.onset = new Date(frame.recvTime.getTime() - age * 1000).toISOString();
    }
    alerts.push(alert);
  }
  return alerts;
}

/** @param {number[]} bytes @param {string[]} warnings */
function readHeartbeat(bytes, warnings) {
  var hasLatest = bytes.length === HEARTBEAT_BYTES + STATE_BYTES;
  expectLength(bytes, hasLatest || bytes.length === HEARTBEAT_BYTES, "a heartbeat has 4 or 11 bytes");
  var take = reader(bytes);
  /** @type {Fields} */
  var heartbeat = { type: "heartbeat" };
  var battery = readPercent(take, "battery");
  if (battery !== NO_PERCENT) {
    heartbeat.battery_percent = battery;
  }
  heartbeat.not_storing = take(1) === 1;
  heartbeat.nodes = take(4) + 1;
  heartbeat.nodes_in_trouble = within("nodes in trouble", take(5), 0, 16);
  var first = take(6);
  if (first !== 0) {
    heartbeat.first_in_trouble = first;
  }
  heartbeat.maintenance = take(1) === 1;
  heartbeat.backlog = readScaled(take, 5, 3);
  if (hasLatest) {
    heartbeat.latest = readState(take, warnings);
  }
  return heartbeat;
}

/** @param {Take} take @param {string[]} warnings */
function readState(take, warnings) {
  /** @type {Fields} */
  var state = { node: within("node", take(6), NODE.least, NODE.most) };
  state.phase = PHASES[within("phase", take(2), 0, PHASES.length - 1)];
  var epoch = ("0" + take(8).toString(16)).slice(-2);
  state.incident = epoch + "-" + take(16);
  var cause = within("cause", take(3), 0, CAUSES.length + FAULTS.length);
  if (cause < CAUSES.length) {
    state.cause = CAUSES[cause];
  } else if (cause === CAUSES.length + FAULTS.length) {
    state.cause = "test";
  } else {
    state.cause = "probe_fault";
    state.fault = FAULTS[cause - CAUSES.length];
  }
  state.urgent = take(1) === 1;
  state.simulated = take(1) === 1;
  state.after_acid = take(1) === 1;
  take(2); // Spare.
  var code = take(16);
  if (state.cause === "spill") {
    state.substance = substanceName(code, warnings);
    state.substance_code = code;
  }
  return state;
}

/** @param {number} code @param {string[]} warnings */
function substanceName(code, warnings) {
  if (code === 0) {
    return "unknown";
  }
  var names = SUBSTANCES.filter(function (name) {
    return substanceCode(name) === code;
  });
  if (names.length === 0) {
    warnings.push("no name has code " + code + ": add the model's names to SUBSTANCES in the codec");
    return "code " + code;
  }
  if (names.length > 1) {
    warnings.push(names.join(" and ") + " share code " + code);
  }
  return names.join(" or ");
}

/** @param {string} name */
function substanceCode(name) {
  var letters = name.toLowerCase().replace(/[ _-]/g, "");
  var hash = 0;
  for (var i = 0; i < letters.length; i++) {
    hash = (hash * 16381 + letters.charCodeAt(i)) % 65521;
  }
  return letters === "unknown" ? 0 : hash + 1;
}

// Commands

/** A misspelt `node` must not turn into every node. @param {Fields} data @param {Argument[]} takes */
function refuseOtherFields(data, takes) {
  var names = takes.map(function (argument) {
    return argument.name;
  });
  Object.keys(data).forEach(function (key) {
    if (key !== "serial" && key !== "command" && names.indexOf(key) < 0) {
      throw new Error(data.command + " has no field " + key);
    }
  });
}

/** @param {unknown} serial */
function checkedSerial(serial) {
  if (typeof serial !== "number" || serial % 1 !== 0 || serial < 0 || serial > MAX_SERIAL) {
    throw new Error("serial must be a whole number from 0 to " + MAX_SERIAL + ", such as the Unix time in seconds");
  }
  return serial;
}

/** @param {Argument} argument @param {unknown} value */
function checkedSteps(argument, value) {
  if (typeof value === "number" && (value === 0 || (value >= argument.least && value <= argument.most))) {
    var steps = Math.round(value * argument.steps);
    if (steps / argument.steps === value) {
      return steps;
    }
  }
  var range = argument.least + " to " + argument.most + " in steps of " + 1 / argument.steps;
  throw new Error(argument.name + " must be 0, or " + range);
}

// Bits

/** @param {number[]} bytes @returns {Take} */
function reader(bytes) {
  var at = 0;
  return function (bits) {
    var value = 0;
    for (var end = at + bits; at < end; at++) {
      value = value * 2 + ((bytes[at >> 3] >> (7 - (at & 7))) & 1);
    }
    return value;
  };
}

/** @param {number} value @param {number} length */
function bigEndian(value, length) {
  var bytes = [];
  for (var shift = 8 * (length - 1); shift >= 0; shift -= 8) {
    bytes.push((value >>> shift) & 0xff);
  }
  return bytes;
}

/** @param {Take} take @param {number} exponentBits @param {number} mantissaBits */
function readScaled(take, exponentBits, mantissaBits) {
  var exponent = take(exponentBits);
  var mantissa = take(mantissaBits);
  return exponent === 0 ? mantissa : ((1 << mantissaBits) + mantissa) * Math.pow(2, exponent - 1);
}

/** @param {Take} take @param {string} field */
function readPercent(take, field) {
  var percent = take(7);
  return percent === NO_PERCENT ? percent : within(field, percent, 0, 100);
}

// Errors

/** @param {string} field @param {number} value @param {number} least @param {number} most */
function within(field, value, least, most) {
  if (value < least || value > most) {
    throw new Error(field + " cannot be " + value);
  }
  return value;
}

/** @param {number[]} bytes @param {boolean} isRight @param {string} rule */
function expectLength(bytes, isRight, rule) {
  if (!isRight) {
    throw new Error(rule + ", but this payload has " + bytes.length);
  }
}

/** @param {(warnings: string[]) => Result} job @returns {Result} */
function attempt(job) {
  /** @type {string[]} */
  var warnings = [];
  try {
    var result = job(warnings);
    result.warnings = warnings;
    return result;
  } catch (error) {
    return { errors: [/** @type {Error} */ (error).message] };
  }
}
