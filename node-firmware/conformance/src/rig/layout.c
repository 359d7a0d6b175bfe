/* So that c.rs need not mirror the node's fields. */
#include "../../../esp8266/node/node.h"

const size_t sw_node_size = sizeof(struct sw_node);
