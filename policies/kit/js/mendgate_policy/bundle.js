// Tells the bundler that the host supplies this import.
export default { external: [/^mendgate:/] };
