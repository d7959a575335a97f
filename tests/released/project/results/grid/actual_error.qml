<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.44.7-Solothurn" minScale="1e+08" autoRefreshMode="Disabled" styleCategories="AllStyleCategories" maxScale="0" autoRefreshTime="0" hasScaleBasedVisibilityFlag="0">
  <flags>
    <Identifiable>1</Identifiable>
    <Removable>1</Removable>
    <Searchable>1</Searchable>
    <Private>0</Private>
  </flags>
  <temporal bandNumber="1" mode="3" enabled="1" fetchMode="0">
    <ranges>
      <range band="1" includeBeginning="1" end="2024-04-11T23:59:59Z" includeEnd="1" begin="2024-04-11T00:00:01Z"/>
      <range band="2" includeBeginning="1" end="2024-04-12T23:59:59Z" includeEnd="1" begin="2024-04-12T00:00:01Z"/>
      <range band="3" includeBeginning="1" end="2024-04-13T23:59:59Z" includeEnd="1" begin="2024-04-13T00:00:01Z"/>
      <range band="4" includeBeginning="1" end="2024-04-14T23:59:59Z" includeEnd="1" begin="2024-04-14T00:00:01Z"/>
      <range band="5" includeBeginning="1" end="2024-04-15T23:59:59Z" includeEnd="1" begin="2024-04-15T00:00:01Z"/>
    </ranges>
  </temporal>
  <elevation band="1" mode="RepresentsElevationSurface" enabled="0" zoffset="0" zscale="1" symbology="Line">
    <data-defined-properties>
      <Option type="Map">
        <Option type="QString" value="" name="name"/>
        <Option name="properties"/>
        <Option type="QString" value="collection" name="type"/>
      </Option>
    </data-defined-properties>
    <profileLineSymbol>
      <symbol type="line" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{4bffb038-5394-4771-83cb-80e77631a7bf}" enabled="1" class="SimpleLine" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="0" name="align_dash_pattern"/>
            <Option type="QString" value="square" name="capstyle"/>
            <Option type="QString" value="5;2" name="customdash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="customdash_map_unit_scale"/>
            <Option type="QString" value="MM" name="customdash_unit"/>
            <Option type="QString" value="0" name="dash_pattern_offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="dash_pattern_offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="dash_pattern_offset_unit"/>
            <Option type="QString" value="0" name="draw_inside_polygon"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="152,125,183,255,rgb:0.5960784,0.4901961,0.7176471,1" name="line_color"/>
            <Option type="QString" value="solid" name="line_style"/>
            <Option type="QString" value="0.6" name="line_width"/>
            <Option type="QString" value="MM" name="line_width_unit"/>
            <Option type="QString" value="0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="0" name="ring_filter"/>
            <Option type="QString" value="0" name="trim_distance_end"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_end_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_end_unit"/>
            <Option type="QString" value="0" name="trim_distance_start"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="trim_distance_start_map_unit_scale"/>
            <Option type="QString" value="MM" name="trim_distance_start_unit"/>
            <Option type="QString" value="0" name="tweak_dash_pattern_on_corners"/>
            <Option type="QString" value="0" name="use_custom_dash"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="width_map_unit_scale"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileLineSymbol>
    <profileFillSymbol>
      <symbol type="fill" force_rhr="0" clip_to_extent="1" alpha="1" name="" is_animated="0" frame_rate="10">
        <data_defined_properties>
          <Option type="Map">
            <Option type="QString" value="" name="name"/>
            <Option name="properties"/>
            <Option type="QString" value="collection" name="type"/>
          </Option>
        </data_defined_properties>
        <layer id="{c1a1e9fb-3780-4500-bc7c-1db89b090440}" enabled="1" class="SimpleFill" locked="0" pass="0">
          <Option type="Map">
            <Option type="QString" value="3x:0,0,0,0,0,0" name="border_width_map_unit_scale"/>
            <Option type="QString" value="152,125,183,255,rgb:0.5960784,0.4901961,0.7176471,1" name="color"/>
            <Option type="QString" value="bevel" name="joinstyle"/>
            <Option type="QString" value="0,0" name="offset"/>
            <Option type="QString" value="3x:0,0,0,0,0,0" name="offset_map_unit_scale"/>
            <Option type="QString" value="MM" name="offset_unit"/>
            <Option type="QString" value="35,35,35,255,rgb:0.1372549,0.1372549,0.1372549,1" name="outline_color"/>
            <Option type="QString" value="no" name="outline_style"/>
            <Option type="QString" value="0.26" name="outline_width"/>
            <Option type="QString" value="MM" name="outline_width_unit"/>
            <Option type="QString" value="solid" name="style"/>
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option type="QString" value="" name="name"/>
              <Option name="properties"/>
              <Option type="QString" value="collection" name="type"/>
            </Option>
          </data_defined_properties>
        </layer>
      </symbol>
    </profileFillSymbol>
  </elevation>
  <customproperties>
    <Option type="Map">
      <Option type="QString" value="Value" name="identify/format"/>
      <Option type="QString" value="{&quot;file&quot;: &quot;actual_error.tif&quot;, &quot;title&quot;: &quot;Actual error (forecast \u2212 observed), Soil temperature 0\u20137 cm (synthetic)&quot;, &quot;ramp&quot;: &quot;difference&quot;, &quot;units&quot;: &quot;\u00b0C&quot;, &quot;low&quot;: -6.0, &quot;high&quot;: 6.0, &quot;steps&quot;: [&quot;2024-04-11 (day 1)&quot;, &quot;2024-04-12 (day 2)&quot;, &quot;2024-04-13 (day 3)&quot;, &quot;2024-04-14 (day 4)&quot;, &quot;2024-04-15 (day 5)&quot;], &quot;dates&quot;: [&quot;2024-04-11&quot;, &quot;2024-04-12&quot;, &quot;2024-04-13&quot;, &quot;2024-04-14&quot;, &quot;2024-04-15&quot;], &quot;classes&quot;: [], &quot;first&quot;: 0, &quot;column&quot;: null, &quot;step_column&quot;: null, &quot;step_values&quot;: [], &quot;table&quot;: null}" name="soilcast/layer"/>
      <Option type="int" value="0" name="soilcast/step"/>
    </Option>
  </customproperties>
  <mapTip enabled="1"></mapTip>
  <pipe-data-defined-properties>
    <Option type="Map">
      <Option type="QString" value="" name="name"/>
      <Option name="properties"/>
      <Option type="QString" value="collection" name="type"/>
    </Option>
  </pipe-data-defined-properties>
  <pipe>
    <provider>
      <resampling maxOversampling="2" zoomedOutResamplingMethod="nearestNeighbour" enabled="false" zoomedInResamplingMethod="nearestNeighbour"/>
    </provider>
    <rasterrenderer band="1" type="singlebandpseudocolor" alphaBand="-1" classificationMax="6" opacity="1" nodataColor="" classificationMin="-6">
      <minMaxOrigin>
        <limits>None</limits>
        <extent>WholeRaster</extent>
        <statAccuracy>Estimated</statAccuracy>
        <cumulativeCutLower>0.02</cumulativeCutLower>
        <cumulativeCutUpper>0.98</cumulativeCutUpper>
        <stdDevFactor>2</stdDevFactor>
      </minMaxOrigin>
      <rastershader>
        <colorrampshader clip="0" maximumValue="6" classificationMode="1" labelPrecision="6" colorRampType="INTERPOLATED" minimumValue="-6">
          <colorramp type="gradient" name="[source]">
            <Option type="Map">
              <Option type="QString" value="33,102,172,255,rgb:0.1294118,0.4,0.6745098,1" name="color1"/>
              <Option type="QString" value="178,24,43,255,rgb:0.6980392,0.0941176,0.1686275,1" name="color2"/>
              <Option type="QString" value="ccw" name="direction"/>
              <Option type="QString" value="0" name="discrete"/>
              <Option type="QString" value="gradient" name="rampType"/>
              <Option type="QString" value="rgb" name="spec"/>
              <Option type="QString" value="0.166667;103,169,207,255,rgb:0.4039216,0.6627451,0.8117647,1;rgb;ccw:0.333333;209,229,240,255,rgb:0.8196078,0.8980392,0.9411765,1;rgb;ccw:0.5;247,247,247,255,rgb:0.9686275,0.9686275,0.9686275,1;rgb;ccw:0.666667;253,219,199,255,rgb:0.9921569,0.8588235,0.7803922,1;rgb;ccw:0.833333;239,138,98,255,rgb:0.9372549,0.5411765,0.3843137,1;rgb;ccw" name="stops"/>
            </Option>
          </colorramp>
          <item color="#2166ac" alpha="255" value="-6" label="-6 °C"/>
          <item color="#67a9cf" alpha="255" value="-4" label="-4 °C"/>
          <item color="#d1e5f0" alpha="255" value="-2" label="-2 °C"/>
          <item color="#f7f7f7" alpha="255" value="0" label="0 °C"/>
          <item color="#fddbc7" alpha="255" value="2" label="2 °C"/>
          <item color="#ef8a62" alpha="255" value="4" label="4 °C"/>
          <item color="#b2182b" alpha="255" value="6" label="6 °C"/>
          <rampLegendSettings useContinuousLegend="1" prefix="" orientation="2" direction="0" suffix=" °C" minimumLabel="" maximumLabel="">
            <numericFormat id="basic">
              <Option type="Map">
                <Option type="invalid" name="decimal_separator"/>
                <Option type="int" value="6" name="decimals"/>
                <Option type="int" value="0" name="rounding_type"/>
                <Option type="bool" value="false" name="show_plus"/>
                <Option type="bool" value="true" name="show_thousand_separator"/>
                <Option type="bool" value="false" name="show_trailing_zeros"/>
                <Option type="invalid" name="thousand_separator"/>
              </Option>
            </numericFormat>
          </rampLegendSettings>
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
    <brightnesscontrast brightness="0" gamma="1" contrast="0"/>
    <huesaturation colorizeRed="255" colorizeGreen="128" saturation="0" invertColors="0" grayscaleMode="0" colorizeOn="0" colorizeStrength="100" colorizeBlue="128"/>
    <rasterresampler maxOversampling="2"/>
    <resamplingStage>resamplingFilter</resamplingStage>
  </pipe>
  <blendMode>0</blendMode>
</qgis>
