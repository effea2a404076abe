#error this needs a flag // want "stopped.cl was not checked"
